// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/protect.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "journal/catalog.h"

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

static bool is_or_lies_in(const char *path, const struct stat *folder)
{
	struct stat st;

	return !stat(path, &st) && (same_file(&st, folder) || lies_in(path, folder));
}

/* A file of another kind in its folder keeps the recorder from making that private. */
struct error *protect_journal(const char *input, const char *output)
{
	AUTO_FREE char *copy = strdup(output);
	struct stat folder;

	if (!copy)
		return error_oom();
	if (!input || !is_journal(input) || stat(input, &folder))
		return NULL;
	if (is_dash(output) ?
		    !lies_in("/proc/self/fd/1", &folder) :
		    !is_or_lies_in(output, &folder) && !is_or_lies_in(dirname(copy), &folder))
		return NULL;
	return error_new(EEXIST, "%s: is inside the journal; write to another folder",
			 is_dash(output) ? "standard output" : output);
}

struct error *protect_input(const char *input, const char *output)
{
	struct error *err = protect_journal(input, output);
	struct stat in, out;

	if (err || !input || stat_input(input, &in) ||
	    (is_dash(output) ? fstat(STDOUT_FILENO, &out) : stat(output, &out)))
		return err;
	if (S_ISDIR(in.st_mode) ? same_file(&in, &out) || lies_in(output, &in) :
				  S_ISREG(in.st_mode) && same_file(&in, &out))
		return error_new(EEXIST, "%s: would overwrite the input; write to another file",
				 is_dash(output) ? "standard output" : output);
	return NULL;
}
