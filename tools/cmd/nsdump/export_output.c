// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/export_output.h"

#include <string.h>

#include "cmd/common/load.h"
#include "cmd/common/protect.h"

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
