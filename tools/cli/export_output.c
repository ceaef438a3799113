// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/export_output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/load.h"

static bool is_dash(const char *path)
{
	return !strcmp(path, "-");
}

static void add_base_name(struct buf *buf, const char *path)
{
	size_t end = strlen(path), start;

	while (end && path[end - 1] == '/')
		end--;
	for (start = end; start && path[start - 1] != '/';)
		start--;
	buf_add(buf, path + start, end - start);
}

void export_add_title(struct buf *buf, const char *input)
{
	add_base_name(buf, is_dash(input) ? "standard input" : input);
}

const char *export_default_output(struct buf *name, const struct exporter *exporter,
				  const char *input)
{
	const char *dot;

	if (!exporter->sink && (exporter == &folded_exporter || !isatty(STDOUT_FILENO)))
		return "-";
	add_base_name(name, input);
	if (is_dash(input) || !name->len || name->data[0] == '.') {
		name->len = 0;
		buf_add_str(name, DEFAULT_CAPTURE);
	}
	dot = strrchr(buf_str(name), '.');
	if (dot && (!strcmp(dot, ".data") || !strcmp(dot, ".nsdump")))
		name->len -= strlen(dot);
	buf_add_str(name, exporter->suffix);
	return buf_str(name);
}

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

struct error *export_protect_input(const char *input, const char *output)
{
	struct stat in, out;

	if (!input || (is_dash(input) ? fstat(STDIN_FILENO, &in) : stat(input, &in)) ||
	    (is_dash(output) ? fstat(STDOUT_FILENO, &out) : stat(output, &out)))
		return NULL;
	if (S_ISDIR(in.st_mode) ? same_file(&in, &out) || lies_in(output, &in) :
				  S_ISREG(in.st_mode) && same_file(&in, &out))
		return error_new(EEXIST, "%s: would overwrite the input; name another with -o",
				 is_dash(output) ? "standard output" : output);
	return NULL;
}
