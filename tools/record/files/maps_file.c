// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/maps_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/proc_file.h"

#define MAPS_LIMIT ((size_t)256 << 20)
#define NEWLINE "\\012"

char *maps_read(s32 pid, struct buf *text)
{
	struct error *err;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	err = file_read_at(AT_FDCWD, path, MAPS_LIMIT, text);
	error_free(err);
	return err ? NULL : text->data;
}

void maps_add_code(s32 pid, struct buf *lines)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	char *at = maps_read(proc_live_thread(pid), &text);

	for (const char *line; (line = strsep(&at, "\n"));) {
		const char *mode = strchrnul(line, ' ');

		if (strnlen(mode, 4) == 4 && mode[3] == 'x')
			buf_printf(lines, "%s\n", line);
	}
}

/* Also steps over the character after the number. */
static u64 take_number(char **at, int base)
{
	u64 value = strtoull(*at, at, base);

	*at += !!**at;
	return value;
}

bool maps_next(char **at, struct mapping *mapping)
{
	char *line = strsep(at, "\n");
	unsigned int major;

	if (!line)
		return false;
	*mapping = (struct mapping){ .place.start = take_number(&line, 16) };
	mapping->place.length = take_number(&line, 16) - mapping->place.start;
	if (strnlen(line, 5) < 5)
		return false;
	line += 5;
	mapping->place.offset = take_number(&line, 16);
	major = (unsigned int)take_number(&line, 16);
	mapping->device = makedev(major, (unsigned int)take_number(&line, 16));
	mapping->inode = take_number(&line, 10);
	line += strspn(line, " ");
	mapping->path = *line ? line : "//anon";
	while ((line = strstr(line, NEWLINE))) {
		*line++ = '\n';
		memmove(line, line + strlen(NEWLINE) - 1, strlen(line) - strlen(NEWLINE) + 2);
	}
	return true;
}

bool maps_find_own(unsigned long address, struct mapping *mapping)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	for (char *at = maps_read(getpid(), &text); at && maps_next(&at, mapping);)
		if (mapping->place.start == address)
			return true;
	return false;
}

size_t undeleted_len(const char *path)
{
	size_t len = strlen(path), suffix = strlen(DELETED);

	return len > suffix && !strcmp(path + len - suffix, DELETED) ? len - suffix : len;
}
