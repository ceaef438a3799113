// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/format.h"

#include <errno.h>

/* Of titles, comments and blank lines. */
#define MAX_PREAMBLE_LINES 200
#define QUOTED_MAX 200

const char *const cell_names[CELLS] = {
	[CELL_TID] = "tid",	  [CELL_PID] = "pid",	  [CELL_NAME] = "name",
	[CELL_NS] = "ns",	  [CELL_NS_ID] = "ns_id", [CELL_CONTAINER] = "container",
	[CELL_STATUS] = "status",
};

static struct slice skip_filler(struct slice text)
{
	for (;;) {
		if (text.len && (is_blank_char(*text.at) || *text.at == '_' || *text.at == '-'))
			text = slice_from(text, 1);
		else if (slice_starts(text, "\xc2\xa0"))
			text = slice_from(text, 2);
		else
			return text;
	}
}

static char lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

int name_likeness(struct slice name, struct slice wanted)
{
	if (name.len == wanted.len && !memcmp(name.at, wanted.at, name.len))
		return 2;
	for (;; name = slice_from(name, 1), wanted = slice_from(wanted, 1)) {
		name = skip_filler(name);
		wanted = skip_filler(wanted);
		if (!name.len || !wanted.len)
			return !name.len && !wanted.len;
		if (lower(*name.at) != lower(*wanted.at))
			return 0;
	}
}

bool is_cell_name(const struct annotate_options *options, struct slice name)
{
	size_t len = strlen(options->prefix);

	if (name.len <= len || memcmp(name.at, options->prefix, len) != 0)
		return false;
	for (size_t i = 0; i < CELLS; i++)
		if (slice_is(slice_from(name, len), cell_names[i]))
			return true;
	return false;
}

struct slice row_take_line(const struct rows *rows, struct parsed_row *row)
{
	struct slice line = rows_pending(rows);

	line.len = rows_line_size(rows, line);
	*row = (struct parsed_row){ .size = line.len, .lines = 1 };
	if (line.len)
		row->kind = slice_trim(line).len ? KIND_DATA : KIND_BLANK;
	line = rows_chomp(line);
	row->insert_at = line.len;
	return line;
}

static struct error *not_found(const struct annotate_options *options, struct slice first,
			       bool gave_up)
{
	CLEANUP(buf_deinit) struct buf names = { 0 };

	if (memchr(first.at, 0, first.len) || slice_starts(first, "\x1f\x8b") ||
	    slice_starts(first, "PK\3\4"))
		return error_new(EMEDIUMTYPE, "is not text; decompress it, or save it as CSV");
	if (slice_is(first, "[") || slice_is(first, "{") || slice_starts(first, "[{"))
		return error_new(EMEDIUMTYPE,
				 "is JSON, but not one object per line; pipe it through "
				 "jq -c '%s'",
				 *first.at == '[' ? ".[]" : ".");
	for (size_t i = 0; i < ROW_FIELDS; i++)
		if (options->fields[i])
			buf_printf(&names, "%s'%s'", names.len ? " and " : "", options->fields[i]);
	return error_new(EINVAL,
			 "no header or JSON object%s has %s; it begins '%.*s'. "
			 "%s a field's name or a column's number, or %s",
			 gave_up ? " within the limit of " STRING(MAX_PREAMBLE_LINES) " lines" : "",
			 buf_str(&names), (int)min(first.len, (size_t)QUOTED_MAX), first.at,
			 gave_up ? "Remove the lines above it, or give" : "Give",
			 slice_starts(first, "{") ? "--format jsonl if it comes later" :
						    "--regex for log lines");
}

struct error *format_detect(const struct annotate_options *options, const struct rows *rows,
			    struct format **ret)
{
	struct slice all = rows_pending(rows), first = { .at = all.at };
	size_t start = slice_starts(all, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	size_t bom = start, lines = 0;

	*ret = NULL;
	for (; lines < MAX_PREAMBLE_LINES && start < ROW_MAX; lines++) {
		struct slice line = slice_from(all, start);
		struct error *err = NULL;
		bool incomplete = false;

		line.len = rows_line_size(rows, line);
		if (!line.len && (!rows->ended || !first.len))
			return NULL;
		if (!line.len)
			break;
		if (options->format == FORMAT_LOG)
			err = log_create(options, ret);
		else if (options->format != FORMAT_TABLE)
			err = jsonl_probe(options, line, ret);
		if (*ret)
			(*ret)->preamble = bom;
		else if (!err && options->format != FORMAT_JSON &&
			 (options->format == FORMAT_TABLE || !slice_starts(line, "{\"")))
			err = table_probe(options, rows, start, &incomplete, ret);
		if (err || *ret || incomplete)
			return err;
		if (!first.len)
			first = slice_trim(line);
		start += line.len;
	}
	if (start >= ROW_MAX)
		return error_new(
			E2BIG,
			"no header or JSON object within the limit of %zu MiB; remove the lines above it",
			ROW_MAX >> 20);
	return not_found(options, first, lines == MAX_PREAMBLE_LINES);
}
