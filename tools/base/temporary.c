// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/temporary.h"

#include <fcntl.h>

#include "base/buf.h"

struct error *temporary_open(int *fd)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	const char *folder = getenv("TMPDIR");
	struct error *err;

	if (!folder || !*folder)
		folder = "/var/tmp";
	buf_printf(&path, "%s/nsdump-XXXXXX", folder);
	buf_add_char(&path, '\0');
	if (path.failed)
		return error_oom();
	*fd = mkostemp(path.data, O_CLOEXEC);
	if (*fd >= 0 && !unlink(path.data))
		return NULL;
	err = error_errno("cannot make a temporary file in %s (TMPDIR names another place)",
			  folder);
	close_fd(fd);
	return err;
}
