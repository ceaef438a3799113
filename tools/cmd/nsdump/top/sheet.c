// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/top/sheet.h"

#include <string.h>

#include "base/text.h"
#include "cmd/common/terminal.h"

void sheet_deinit(struct top_sheet *sheet)
{
	vec_deinit(&sheet->rows);
	intern_deinit(&sheet->texts);
	buf_deinit(&sheet->cell);
	*sheet = (struct top_sheet){ 0 };
}

size_t sheet_nr_columns(const struct top_sheet *sheet)
{
	size_t count = 0;

	while (sheet->columns[count].title)
		count++;
	return count;
}

void sheet_add_printable(struct buf *buf, const char *text)
{
	CLEANUP(buf_deinit) struct buf printable = { 0 };

	if (terminal_is_unicode())
		return text_add_printable(buf, text);
	text_add_printable(&printable, text);
	for (const char *at = buf_str(&printable); *at; at++)
		buf_printf(buf, (u8)*at < 0x80 ? "%c" : "\\x%02x", (u8)*at);
	buf->failed |= printable.failed;
}

const char *sheet_take_cell(struct top_sheet *sheet)
{
	CLEANUP(buf_deinit) struct buf printable = { 0 };
	const char *text;

	sheet_add_printable(&printable, buf_str(&sheet->cell));
	text = buf_str(&printable);
	text = intern_keep(&sheet->texts, text, strlen(text));
	sheet->failed |= !text || printable.failed || sheet->cell.failed;
	sheet->cell.len = 0;
	return text ?: "";
}

const char *sheet_put(struct top_sheet *sheet, struct sheet_row *row, u64 number)
{
	size_t column = 0;

	while (row->texts[column])
		column++;
	row->numbers[column] = number;
	return row->texts[column] = sheet_take_cell(sheet);
}

void sheet_add_row(struct top_sheet *sheet, const struct sheet_row *row)
{
	sheet->failed |= !vec_push(&sheet->rows, *row);
}

static bool has_text(const struct top_sheet *sheet, const struct sheet_row *row, const char *text)
{
	for (size_t i = 0; sheet->columns[i].title; i++)
		if (sheet->columns[i].kind != SHEET_AMOUNT && strcasestr(row->texts[i], text))
			return true;
	return false;
}

struct row_order {
	size_t column;
	enum sheet_kind kind;
	int sign;
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sheet_row *a = left, *b = right;
	const struct row_order *by = context;
	int order = by->kind == SHEET_TEXT ?
			    strcmp(a->texts[by->column], b->texts[by->column]) :
			    compare(a->numbers[by->column], b->numbers[by->column]);

	order = order * by->sign ?: compare(b->numbers[0], a->numbers[0]);
	order = order ?: compare(b->event, a->event);
	order = order ?: compare(b->numbers[1], a->numbers[1]);
	return order ?: strcmp(a->title, b->title) ?: compare(a->key, b->key);
}

void sheet_arrange(struct top_sheet *sheet, const struct sheet_order *order)
{
	struct row_order by = { .column = order->column,
				.kind = sheet->columns[order->column].kind };
	size_t kept = 0;

	by.sign = (by.kind == SHEET_AMOUNT) == order->reversed ? 1 : -1;
	vec_for_each(row, &sheet->rows)
		if (has_text(sheet, row, order->filter))
			sheet->rows.at[kept++] = *row;
	sheet->rows.len = kept;
	if (kept)
		qsort_r(sheet->rows.at, kept, sizeof(*sheet->rows.at), compare_rows, &by);
}

void sheet_lay_out(struct top_sheet *sheet, size_t width)
{
	for (size_t i = 0; sheet->columns[i].title; i++) {
		const struct sheet_column *column = &sheet->columns[i];
		size_t widest = column->least_width;

		vec_for_each(row, &sheet->rows)
			widest =
				max(widest, terminal_columns(row->texts[i], strlen(row->texts[i])));
		if (width && column->most_percent)
			widest = min(widest, width * column->most_percent / 100);
		sheet->widths[i] = max(widest, strlen(column->title));
	}
}

void sheet_add_line(struct buf *line, const struct top_sheet *sheet, const struct sheet_row *row)
{
	size_t blanks = 0;

	for (size_t i = 0; sheet->columns[i].title; i++) {
		const char *text = row ? row->texts[i] : sheet->columns[i].title;
		size_t len = strlen(text), width = sheet->widths[i];

		if (sheet->columns[i].kind != SHEET_TEXT) {
			blanks += width - len;
			width = len;
		}
		if (len) {
			buf_printf(line, "%*s", (int)blanks, "");
			blanks = 0;
		}
		blanks += width - terminal_add_within(line, text, len, width) + SHEET_GAP;
	}
}
