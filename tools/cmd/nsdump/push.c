// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump push: runs the program nsdump-push, which alone is linked with libcurl. */
#include <errno.h>

#include "base/open.h"
#include "cmd/push/help.h"

#define PROGRAM "../libexec/nsstatedump/nsdump-push"

static enum status run(int argc, char **argv)
{
	AUTO_FREE char *path = path_beside_program(PROGRAM);

	if (!path)
		return cli_finish(error_new(
			ENOTSUP, "this build cannot push, as there is no " PROGRAM
				 " from its folder; install libcurl4-openssl-dev and build again"));
	argv[0] = path;
	execv(path, argv);
	return cli_finish(error_errno("cannot run %s", path));
}

const struct command push_command = {
	.name = "push",
	.summary = "send profiles to Pyroscope or an OpenTelemetry collector",
	.help = PUSH_HELP,
	.run = run,
};
