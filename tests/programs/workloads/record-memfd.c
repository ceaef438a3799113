// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: record-memfd PROGRAM [ARGUMENT]...    runs a copy of PROGRAM that has no path. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int from = argc > 1 ? open(argv[1], O_RDONLY) : -1, to = memfd_create("ghost", MFD_CLOEXEC);

	if (from >= 0 && to >= 0 && sendfile(to, from, NULL, INT_MAX) > 0)
		fexecve(to, argv + 1, environ);
	err(1, "cannot run a copy");
}
