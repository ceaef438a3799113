/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table that can be sorted, filtered and laid out in lines, for the screen and for --batch. */
#ifndef NSDUMP_CMD_NSDUMP_TOP_SHEET_H
#define NSDUMP_CMD_NSDUMP_TOP_SHEET_H

#include "base/buf.h"
#include "base/intern.h"

#define SHEET_COLUMNS 8
#define SHEET_GAP 2

enum sheet_kind {
	SHEET_AMOUNT, /* sorts by number, the largest first */
	SHEET_ID, /* sorts by number, the smallest first */
	SHEET_TEXT,
};

struct sheet_column {
	const char *title; /* NULL ends a list of them */
	enum sheet_kind kind;
	u8 least_width; /* so that the layout does not change with every refresh */
	u8 most_percent; /* of the line; 0 is no limit */
};

/* Rows that are otherwise equal come in this order, from the last. */
enum row_event {
	ROW_QUIET,
	ROW_BUSY,
	ROW_GONE,
	ROW_BORN,
	ROW_FAILED,
};

struct sheet_row {
	u64 key; /* the same for the same thing at every refresh */
	enum row_event event;
	bool has_ended;
	const char *function; /* or NULL; it belongs to the profile */
	const char *title; /* this and the texts are printable, and belong to the sheet */
	const char *texts[SHEET_COLUMNS];
	u64 numbers[SHEET_COLUMNS];
};

/* All zeros is an empty one. Running out of memory sets `failed`. */
struct top_sheet {
	struct sheet_column columns[SHEET_COLUMNS + 1];
	VEC(struct sheet_row) rows;
	size_t widths[SHEET_COLUMNS];
	struct intern texts;
	struct buf cell; /* where the next text is put together */
	bool failed;
};

struct sheet_order {
	size_t column;
	bool reversed;
	char filter
		[64]; /* keeps the rows that have this text, in any case, outside their amounts */
};

void sheet_deinit(struct top_sheet *sheet);
size_t sheet_nr_columns(const struct top_sheet *sheet);

/* Empties `cell`, which has users' text, and gives a printable copy. */
const char *sheet_take_cell(struct top_sheet *sheet);
/* The same, for the row's first column that is not set yet. */
const char *sheet_put(struct top_sheet *sheet, struct sheet_row *row, u64 number);
void sheet_add_row(struct top_sheet *sheet, const struct sheet_row *row);

/* Once it has its rows: drops those that the filter does, and sorts the rest. */
void sheet_arrange(struct top_sheet *sheet, const struct sheet_order *order);
/* For lines of @width columns, or of any with 0. They can still come out longer. */
void sheet_lay_out(struct top_sheet *sheet, size_t width);
/* Without a newline. A @row of NULL gives the titles. */
void sheet_add_line(struct buf *line, const struct top_sheet *sheet, const struct sheet_row *row);

/* As text_add_printable(), and only ASCII unless the locale has UTF-8. */
void sheet_add_printable(struct buf *buf, const char *text);

#endif
