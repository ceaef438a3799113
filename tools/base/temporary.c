// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/temporary.h"

#include <fcntl.h>
#include <limits.h>

#define NAME "/.nsdump-XXXXXX"

int temporary_open_in(const char *folder)
{
	char path[PATH_MAX + sizeof(NAME)];
	int fd;

	snprintf(path, sizeof(path), "%.*s" NAME, PATH_MAX, folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0 && unlink(path))
		close_fd(&fd);
	return fd;
}

struct error *temporary_open(int *fd)
{
	const char *folder = getenv("TMPDIR");

	if (!folder || !*folder)
		folder = "/var/tmp";
	*fd = temporary_open_in(folder);
	if (*fd >= 0)
		return NULL;
	return error_errno("cannot make a temporary file in %s (TMPDIR names another place)",
			   folder);
}
