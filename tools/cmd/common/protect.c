// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/protect.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool lies_in(const char *path, const struct stat *folder)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat st;

	for (char *slash; real && (slash = strrchr(real, '/'));) {
		*slash = '\0';
		if (!stat(real, &st) && same_file(&st, folder))
			return true;
	}
	return false;
}

struct error *protect_input(const char *input, const char *output)
{
	struct stat in, out;

	if (!input || stat_input(input, &in) ||
	    (is_dash(output) ? fstat(STDOUT_FILENO, &out) : stat(output, &out)))
		return NULL;
	if (S_ISDIR(in.st_mode) ? same_file(&in, &out) || lies_in(output, &in) :
				  S_ISREG(in.st_mode) && same_file(&in, &out))
		return error_new(EEXIST, "%s: would overwrite the input; write to another file",
				 is_dash(output) ? "standard output" : output);
	return NULL;
}
