// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/mountinfo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* mountinfo writes a space as \040. */
static void unescape(char *text)
{
	char *to = text;

	for (; *text; text++) {
		*to = *text;
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*to = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
			text += 3;
		}
		to++;
	}
	*to = '\0';
}

bool mountinfo_parse(char *line, struct mountinfo_entry *entry)
{
	char *device = NULL, *root, *point;
	unsigned long major;

	for (int field = 0; field < 3; field++)
		device = strsep(&line, " ");
	root = strsep(&line, " ");
	point = strsep(&line, " ");
	if (!device || !root || !point)
		return false;
	unescape(root);
	unescape(point);
	major = strtoul(device, &device, 10);
	entry->device = makedev(major, strtoul(device + !!*device, NULL, 10));
	entry->root = root;
	entry->point = point;
	return true;
}
