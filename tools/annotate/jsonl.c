// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * JSON Lines. A line is scanned and never rebuilt: a library would reorder its keys, round its
 * numbers and reject its stray bytes.
 */
#include "annotate/format.h"
#include "base/json.h"

#define MAX_DEPTH 256
#define VALUE_MAX 320

struct jsonl_format {
	struct format format;
	char unescaped[ROW_FIELDS][VALUE_MAX];
};

struct scan {
	const struct annotate_options *options;
	const char *at, *end;
	struct slice found[ROW_FIELDS];
	int likeness[ROW_FIELDS];
	bool annotated;
	bool too_deep;
};

/* What is left of each wanted name, such as "id" of "thread.id" inside "thread". */
struct wanted {
	struct slice names[ROW_FIELDS];
};

static bool scan_value(struct scan *scan, const struct wanted *wanted, unsigned int depth,
		       struct slice *text);

static bool next_is(struct scan *scan, char c)
{
	while (scan->at < scan->end && is_blank_char(*scan->at))
		scan->at++;
	return scan->at < scan->end && *scan->at == c;
}

static bool take(struct scan *scan, char c)
{
	bool is = next_is(scan, c);

	scan->at += is;
	return is;
}

static bool scan_string(struct scan *scan, struct slice *text)
{
	const char *start;

	if (!take(scan, '"'))
		return false;
	for (start = scan->at; scan->at < scan->end && *scan->at != '"'; scan->at++)
		scan->at += *scan->at == '\\' && scan->at + 1 < scan->end;
	*text = slice_between(start, scan->at);
	return take(scan, '"');
}

static struct wanted inside(const struct wanted *wanted, struct slice key)
{
	struct wanted inner = { 0 };

	for (size_t i = 0; i < ROW_FIELDS; i++) {
		struct slice name = wanted->names[i];

		if (name.len > key.len && name.at[key.len] == '.' &&
		    name_likeness(key, (struct slice){ .at = name.at, .len = key.len }))
			inner.names[i] = slice_from(name, key.len + 1);
	}
	return inner;
}

static bool scan_member(struct scan *scan, const struct wanted *wanted, unsigned int depth)
{
	struct slice key, value;
	struct wanted inner = { 0 };

	if (!scan_string(scan, &key) || !take(scan, ':'))
		return false;
	if (next_is(scan, '{'))
		inner = inside(wanted, key);
	if (!scan_value(scan, &inner, depth + 1, &value))
		return false;
	scan->annotated |= !depth && is_cell_name(scan->options, key);
	/* Of two keys that are the same the last counts, as in most readers. */
	for (size_t i = 0; i < ROW_FIELDS; i++) {
		int likeness = wanted->names[i].len ? name_likeness(key, wanted->names[i]) : 0;

		if (likeness && likeness >= scan->likeness[i]) {
			scan->likeness[i] = likeness;
			scan->found[i] = value;
		}
	}
	return true;
}

static bool scan_list(struct scan *scan, const struct wanted *wanted, unsigned int depth,
		      char closing)
{
	struct slice ignored;

	while (!take(scan, closing)) {
		if (closing == '}' ? !scan_member(scan, wanted, depth) :
				     !scan_value(scan, &(struct wanted){ 0 }, depth + 1, &ignored))
			return false;
		if (!take(scan, ','))
			return take(scan, closing);
	}
	return true;
}

/* @text gets a string's or a number's text, and is empty for an object or an array. */
static bool scan_value(struct scan *scan, const struct wanted *wanted, unsigned int depth,
		       struct slice *text)
{
	const char *start;

	*text = (struct slice){ 0 };
	scan->too_deep = depth > MAX_DEPTH;
	if (scan->too_deep)
		return false;
	if (next_is(scan, '"'))
		return scan_string(scan, text);
	if (take(scan, '{'))
		return scan_list(scan, wanted, depth, '}');
	if (take(scan, '['))
		return scan_list(scan, wanted, depth, ']');
	for (start = scan->at; scan->at<scan->end && * scan->at> ' ' && *scan->at != ',' &&
			       *scan->at != '}' && *scan->at != ']' && *scan->at != '"';)
		scan->at++;
	*text = slice_between(start, scan->at);
	return text->len;
}

/* Where the object's closing brace is, or NULL. A comma may follow it, as in a trace's array. */
static const char *scan_line(const struct annotate_options *options, struct slice line,
			     struct scan *scan)
{
	struct wanted wanted = { 0 };
	const char *brace;

	line = slice_without(slice_without(line, BYTE_ORDER_MARK), "\x1e");
	*scan = (struct scan){ .options = options, .at = line.at, .end = slice_end(line) };
	for (size_t i = 0; i < ROW_FIELDS; i++)
		if (options->fields[i])
			wanted.names[i] = slice_of(options->fields[i]);
	if (!take(scan, '{') || !scan_list(scan, &wanted, 0, '}'))
		return NULL;
	brace = scan->at - 1;
	take(scan, ',');
	next_is(scan, '\0');
	return scan->at == scan->end ? brace : NULL;
}

/* Only ASCII can be part of an id, a time or a container's name. */
static struct slice unescape(struct slice text, char *room)
{
	size_t len = 0;

	if (!slice_find(text, "\\") || text.len > VALUE_MAX)
		return text;
	while (text.len) {
		size_t size = *text.at == '\\' && text.len > 1 && text.at[1] == '/' ? 2 : 1;
		char c = text.at[size - 1];

		if (text.len >= 6 && slice_starts(text, "\\u00")) {
			char hex[] = { text.at[4], text.at[5], '\0' };

			c = (char)strtoul(hex, NULL, 16);
			size = 6;
		}
		room[len++] = c;
		text = slice_from(text, size);
	}
	return (struct slice){ .at = room, .len = len };
}

static void jsonl_parse(struct format *format, const struct rows *rows, struct parsed_row *row)
{
	struct jsonl_format *jsonl = container_of(format, struct jsonl_format, format);
	struct slice line = row_take_line(rows, row);
	const char *brace;
	struct scan scan;

	if (row->kind != KIND_DATA)
		return;
	brace = scan_line(format->options, line, &scan);
	if (!brace || scan.annotated) {
		if (scan.too_deep)
			row->limit =
				"is nested deeper than the limit of " STRING(MAX_DEPTH) " levels";
		row->kind = brace ? KIND_ANNOTATED : KIND_FOREIGN;
		return;
	}
	row->insert_at = (size_t)(brace - line.at);
	line = slice_trim(slice_between(line.at, brace));
	row->padding = !slice_ends(line, "{") && !slice_ends(line, ",");
	for (size_t i = 0; i < ROW_FIELDS; i++)
		row->fields[i] = unescape(scan.found[i], jsonl->unescaped[i]);
}

static void jsonl_add_cells(const struct format *format, const struct row_cell *cells,
			    struct buf *out)
{
	struct json json = { .buf = out, .compact = true };
	CLEANUP(buf_deinit) struct buf key = { 0 };

	for (size_t i = 0; i < CELLS; i++) {
		key.len = 0;
		buf_add_str(&key, format->options->prefix);
		buf_add_str(&key, cell_names[i]);
		if (cells[i].number)
			json_u64(&json, buf_str(&key), cells[i].number);
		else
			json_text(&json, buf_str(&key), cells[i].text);
	}
	out->failed |= key.failed;
}

static void jsonl_destroy(struct format *format)
{
	free(container_of(format, struct jsonl_format, format));
}

struct error *jsonl_probe(const struct annotate_options *options, struct slice line,
			  struct format **ret)
{
	struct jsonl_format *jsonl;
	struct scan scan;

	/* A stream may open with many objects of other kinds, so --format jsonl takes any. */
	if (scan_line(options, line, &scan) ?
		    !scan.likeness[FIELD_OF_ID] && options->format != FORMAT_JSON :
		    !scan.too_deep)
		return NULL;
	jsonl = calloc(1, sizeof(*jsonl));
	if (!jsonl)
		return error_oom();
	jsonl->format = (struct format){ .parse = jsonl_parse,
					 .add_cells = jsonl_add_cells,
					 .destroy = jsonl_destroy,
					 .options = options,
					 .pad = ',' };
	*ret = &jsonl->format;
	return NULL;
}
