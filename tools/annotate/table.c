// SPDX-License-Identifier: GPL-2.0-or-later
/* CSV and TSV. */
#include <errno.h>

#include "annotate/format.h"
#include "annotate/numbers.h"
#include "annotate/split.h"
#include "base/text.h"

#define DELIMITERS ",\t;|"
#define NO_COLUMN SIZE_MAX
#define MAX_COLUMNS 65536

struct table_layout {
	size_t columns[ROW_FIELDS];
	size_t nr_columns;
	char delimiter;
	bool is_header; /* else the columns were given by number, and this is the first data row */
	bool annotated;
	const char *repeated; /* a wanted name that two columns have */
};

struct table_format {
	struct format format;
	struct table_layout layout;
	struct buf header; /* it comes again where files were joined with cat */
};

static void table_parse(struct format *format, const struct rows *rows, struct parsed_row *row)
{
	const struct table_format *table = container_of(format, struct table_format, format);
	const struct table_layout *layout = &table->layout;
	struct slice text = rows_pending(rows), field;
	size_t count = 0, filled = 0;
	struct splitter s;

	*row = (struct parsed_row){ .kind = KIND_DATA };
	split_start(&s, rows, text, layout->delimiter);
	for (; split_next(&s, &field); count++) {
		for (size_t i = 0; i < ROW_FIELDS; i++)
			if (layout->columns[i] == count)
				row->fields[i] = field;
		if (field.len && (*field.at > ' ' || slice_trim(field).len))
			filled = count + 1;
		if (count < layout->nr_columns)
			row->insert_at = (size_t)(s.at - !s.done - text.at);
	}
	row->size = (size_t)(s.row_end - text.at);
	row->lines = s.lines;
	row->padding = layout->nr_columns - min(count, layout->nr_columns);
	text = slice_without(slice_between(text.at, s.line_end), BYTE_ORDER_MARK);
	if (s.incomplete)
		row->kind = KIND_INCOMPLETE;
	else if (!filled)
		row->kind = KIND_BLANK;
	else if (text.len && text.len == table->header.len &&
		 !memcmp(text.at, table->header.data, text.len))
		row->kind = KIND_HEADER;
	else if (filled > layout->nr_columns)
		row->kind = KIND_BAD; /* a delimiter that lacks its quotes has moved the fields */
}

static bool opens_formula(const char *text)
{
	/* Some spreadsheets take the full-width forms too. */
	return (*text && strchr("=+-@", *text)) || text_skip_prefix(text, "\xef\xbc\x9d") ||
	       text_skip_prefix(text, "\xef\xbc\x8b") || text_skip_prefix(text, "\xef\xbc\x8d") ||
	       text_skip_prefix(text, "\xef\xbc\xa0");
}

/* A spreadsheet may split at another delimiter than the file's, so a cell can start after any. */
static void add_text_cell(struct buf *out, const char *text, char delimiter)
{
	CLEANUP(buf_deinit) struct buf printable = { 0 };
	bool quoted, at_start = true;

	text_add_printable(&printable, text);
	text = buf_str(&printable);
	out->failed |= printable.failed;
	quoted = strchr(text, delimiter) || strchr(text, '"');
	if (quoted)
		buf_add_char(out, '"');
	for (; *text; text++) {
		if (at_start && opens_formula(text))
			buf_add_char(out, '\'');
		if (*text == '"')
			buf_add_char(out, '"');
		buf_add_char(out, *text);
		at_start = strchr(DELIMITERS, *text) || (at_start && strchr(" \"", *text));
	}
	if (quoted)
		buf_add_char(out, '"');
}

static void table_add_cells(const struct format *format, const struct row_cell *cells,
			    struct buf *out)
{
	for (size_t i = 0; i < CELLS; i++) {
		buf_add_char(out, format->pad);
		if (cells[i].text)
			add_text_cell(out, cells[i].text, format->pad);
		else if (cells[i].number)
			buf_add_u64(out, cells[i].number);
	}
}

static void table_destroy(struct format *format)
{
	struct table_format *table = container_of(format, struct table_format, format);

	buf_deinit(&table->header);
	free(table);
}

static size_t column_by_number(const char *field)
{
	u64 number;

	return field && text_parse_u64(field, MAX_COLUMNS, &number) && number ? (size_t)number - 1 :
										NO_COLUMN;
}

static void match_names(const struct annotate_options *options, struct slice name,
			struct table_layout *layout, int *best)
{
	name = slice_trim(layout->nr_columns ? name : slice_without(name, "#"));
	layout->annotated |= is_cell_name(options, name);
	for (size_t i = 0; i < ROW_FIELDS; i++) {
		const char *wanted = options->fields[i];
		int likeness = wanted && column_by_number(wanted) == NO_COLUMN ?
				       name_likeness(name, slice_of(wanted)) :
				       0;

		if (likeness > best[i] && layout->repeated == wanted)
			layout->repeated = NULL;
		if (likeness && likeness == best[i])
			layout->repeated = wanted;
		if (likeness > best[i]) {
			best[i] = likeness;
			layout->columns[i] = layout->nr_columns;
			layout->is_header = true;
		}
	}
}

/* Whether the row has every wanted field: by name, or by number and with an id in its place. */
static bool try_layout(const struct annotate_options *options, struct splitter *s,
		       struct table_layout *layout)
{
	int best[ROW_FIELDS] = { 0 };
	bool has_id = false;
	struct slice field;
	s32 id;

	*layout = (struct table_layout){ .delimiter = s->delimiter };
	for (size_t i = 0; i < ROW_FIELDS; i++)
		layout->columns[i] = column_by_number(options->fields[i]);
	for (; layout->nr_columns < MAX_COLUMNS && split_next(s, &field); layout->nr_columns++) {
		match_names(options, field, layout, best);
		has_id |= layout->columns[FIELD_OF_ID] == layout->nr_columns &&
			  parse_row_id(field, &id);
	}
	for (size_t i = 0; i < ROW_FIELDS; i++)
		if (options->fields[i] && layout->columns[i] >= layout->nr_columns)
			return false;
	return s->done && (layout->is_header || has_id);
}

/* With columns by number, the line above the first row is a header if it has as many fields. */
static size_t find_header_above(const struct annotate_options *options, const struct rows *rows,
				size_t start, struct table_layout *layout)
{
	struct slice above = { .at = rows_pending(rows).at, .len = start };
	const char *newline;
	struct table_layout theirs;
	struct splitter s;

	above.len = (size_t)(slice_end(slice_trim(above)) - above.at);
	newline = memrchr(above.at, rows->newline, above.len);
	above = slice_without(newline ? slice_between(newline + 1, slice_end(above)) : above,
			      BYTE_ORDER_MARK);
	if (!slice_trim(above).len)
		return start;
	split_start(&s, rows, slice_between(above.at, slice_end(rows_pending(rows))),
		    layout->delimiter);
	try_layout(options, &s, &theirs);
	if (theirs.nr_columns != layout->nr_columns || s.lines > 1 || s.incomplete)
		return start;
	layout->is_header = true;
	layout->annotated = theirs.annotated;
	return (size_t)(above.at - rows_pending(rows).at);
}

static struct error *create(const struct annotate_options *options, const struct rows *rows,
			    size_t start, struct table_layout *layout, struct format **ret)
{
	struct table_format *table;
	struct slice text = rows_pending(rows), field;
	struct splitter s;

	if (!layout->is_header)
		start = find_header_above(options, rows, start, layout);
	if (layout->repeated)
		return error_new(EINVAL, "two columns are named '%s'; give the column's number",
				 layout->repeated);
	if (layout->annotated)
		return error_new(EEXIST, ANNOTATED_ALREADY);
	table = calloc(1, sizeof(*table));
	if (!table)
		return error_oom();
	table->layout = *layout;
	table->format = (struct format){ .parse = table_parse,
					 .add_cells = table_add_cells,
					 .destroy = table_destroy,
					 .options = options,
					 .preamble = start,
					 .pad = layout->delimiter,
					 .has_columns = true,
					 .decimal_comma = layout->delimiter == ';' };
	for (size_t i = 0; i < start; i++)
		table->format.preamble_lines += text.at[i] == rows->newline;
	if (layout->is_header) {
		split_start(&s, rows, slice_from(text, start), layout->delimiter);
		while (split_next(&s, &field))
			;
		buf_add(&table->header, s.start, (size_t)(s.line_end - s.start));
	}
	*ret = &table->format;
	return table->header.failed ? error_oom() : NULL;
}

struct error *table_probe(const struct annotate_options *options, const struct rows *rows,
			  size_t start, bool *incomplete, struct format **ret)
{
	const char given[] = { options->delimiter, '\0' };
	struct table_layout best = { 0 };

	for (const char *delimiter = *given ? given : DELIMITERS; *delimiter; delimiter++) {
		struct table_layout layout;
		struct splitter s;
		bool fits;

		split_start(&s, rows, slice_from(rows_pending(rows), start), *delimiter);
		fits = try_layout(options, &s, &layout);
		if (layout.is_header && layout.nr_columns == MAX_COLUMNS && !s.done)
			return error_new(
				E2BIG,
				"its header has more than the limit of %d columns; remove some, as with cut -f",
				MAX_COLUMNS);
		*incomplete |= s.incomplete;
		if (fits && layout.nr_columns > best.nr_columns)
			best = layout;
	}
	return best.nr_columns && !*incomplete ? create(options, rows, start, &best, ret) : NULL;
}
