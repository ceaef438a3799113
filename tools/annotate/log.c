// SPDX-License-Identifier: GPL-2.0-or-later
/* Plain lines, whose fields are the groups of a regular expression. Ours are added as key=value. */
#include <errno.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "annotate/format.h"
#include "base/text.h"

struct log_format {
	struct format format;
	pcre2_code *code;
	pcre2_match_data *match;
	u32 groups[ROW_FIELDS];
};

static void log_parse(struct format *format, const struct rows *rows, struct parsed_row *row)
{
	struct log_format *log = container_of(format, struct log_format, format);
	struct slice line = row_take_line(rows, row);
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(log->match);
	int result;

	if (row->kind != KIND_DATA)
		return;
	line = slice_without(line, BYTE_ORDER_MARK);
	result = pcre2_match(log->code, (PCRE2_SPTR)line.at, line.len, 0, 0, log->match, NULL);
	/* The compiled pattern has a small stack, which a long line can exhaust. */
	if (result == PCRE2_ERROR_JIT_STACKLIMIT)
		result = pcre2_match(log->code, (PCRE2_SPTR)line.at, line.len, 0, PCRE2_NO_JIT,
				     log->match, NULL);
	if (result <= 0) {
		if (result == PCRE2_ERROR_MATCHLIMIT || result == PCRE2_ERROR_DEPTHLIMIT ||
		    result == PCRE2_ERROR_HEAPLIMIT)
			row->limit = "takes --regex past PCRE2's limit on backtracking";
		row->kind = KIND_BAD;
		return;
	}
	for (size_t i = 0; i < ROW_FIELDS; i++) {
		const PCRE2_SIZE *group = bounds + (size_t)2 * log->groups[i];

		if (format->options->fields[i] && group[0] < group[1])
			row->fields[i] = (struct slice){ .at = line.at + group[0],
							 .len = group[1] - group[0] };
	}
}

static void log_add_cells(const struct format *format, const struct row_cell *cells,
			  struct buf *out)
{
	for (size_t i = 0; i < CELLS; i++) {
		if (!cells[i].text && !cells[i].number)
			continue;
		buf_add_char(out, ' ');
		buf_add_str(out, format->options->prefix);
		buf_add_str(out, cell_names[i]);
		buf_add_char(out, '=');
		if (i == CELL_STATUS)
			buf_add_str(out, cells[i].text);
		else if (cells[i].text)
			text_add_quoted(out, cells[i].text);
		else
			buf_add_u64(out, cells[i].number);
	}
}

static void log_destroy(struct format *format)
{
	struct log_format *log = container_of(format, struct log_format, format);

	pcre2_match_data_free(log->match);
	pcre2_code_free(log->code);
	free(log);
}

static struct error *find_group(const pcre2_code *code, const char *field, u32 *group)
{
	int named = pcre2_substring_number_from_name(code, (PCRE2_SPTR)field);
	u64 number = (u64)named;
	u32 count = 0;

	pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &count);
	if (named <= 0 && !text_parse_u64(field, count, &number))
		return error_new(EINVAL,
				 "--regex has no group '%s'; name one as in (?<tid>\\d+), or "
				 "give its number",
				 field);
	*group = (u32)number;
	return NULL;
}

static struct error *compile(struct log_format *log)
{
	const struct annotate_options *options = log->format.options;
	struct error *err = NULL;
	PCRE2_UCHAR message[128];
	PCRE2_SIZE offset;
	int code;

	log->code = pcre2_compile((PCRE2_SPTR)options->pattern, PCRE2_ZERO_TERMINATED, 0, &code,
				  &offset, NULL);
	if (!log->code) {
		pcre2_get_error_message(code, message, sizeof(message));
		return error_new(EINVAL, "--regex: %s, at character %zu", message, offset);
	}
	/* Where this fails, matching is only slower. */
	pcre2_jit_compile(log->code, PCRE2_JIT_COMPLETE);
	log->match = pcre2_match_data_create_from_pattern(log->code, NULL);
	for (size_t i = 0; i < ROW_FIELDS && !err; i++)
		if (options->fields[i])
			err = find_group(log->code, options->fields[i], &log->groups[i]);
	return err || log->match ? err : error_oom();
}

struct error *log_create(const struct annotate_options *options, struct format **ret)
{
	struct log_format *log = calloc(1, sizeof(*log));
	struct error *err;

	if (!log)
		return error_oom();
	log->format = (struct format){ .parse = log_parse,
				       .add_cells = log_add_cells,
				       .destroy = log_destroy,
				       .options = options };
	err = compile(log);
	if (err)
		log_destroy(&log->format);
	else
		*ret = &log->format;
	return err;
}
