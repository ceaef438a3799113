// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/grid.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "cmd/common/terminal.h"

#define HEADINGS SIZE_MAX /* as a row */

void grid_add_column(struct grid *grid, size_t id, const char *heading, unsigned int flags)
{
	assert(grid->nr_columns < GRID_COLUMNS);
	grid->columns[grid->nr_columns++] =
		(struct grid_column){ .id = id, .heading = heading, .flags = flags };
}

/* Gives the columns that the text takes. */
static size_t take_cell(struct buf *text, const struct grid *grid, size_t row,
			const struct grid_column *column)
{
	text->len = 0;
	if (row != HEADINGS)
		cell_add_text(text, grid->get(grid->context, row, column->id));
	for (const char *c = column->heading; row == HEADINGS && *c; c++)
		buf_add_char(text, (char)toupper(*c));
	return terminal_columns(buf_str(text), text->failed ? 0 : text->len);
}

static void measure(struct grid *grid, struct buf *text)
{
	for (size_t i = 0; i < grid->nr_columns; i++)
		grid->columns[i].width = strlen(grid->columns[i].heading);
	for (size_t row = 0; row < grid->nr_rows; row++) {
		for (size_t i = 0; i < grid->nr_columns; i++) {
			struct grid_column *column = &grid->columns[i];

			column->width = max(column->width, take_cell(text, grid, row, column));
		}
	}
}

/* The widest gives way first. The last column says most, so it counts as half as wide. */
static void shrink(struct grid *grid)
{
	size_t width = grid->nr_columns - 1;

	for (size_t i = 0; i < grid->nr_columns; i++)
		width += grid->columns[i].width;
	for (; width > grid->most_width; width--) {
		struct grid_column *widest = NULL;
		size_t most = 0;

		for (size_t i = 0; i < grid->nr_columns; i++) {
			struct grid_column *column = &grid->columns[i];
			size_t claim = column->width * (i + 1 < grid->nr_columns ? 2 : 1);

			if ((column->flags & GRID_SHRINKS) && claim > most &&
			    column->width > strlen(column->heading)) {
				widest = column;
				most = claim;
			}
		}
		if (!widest)
			return;
		widest->width--;
	}
}

static void add_spaces(struct buf *buf, size_t count)
{
	while (count--)
		buf_add_char(buf, ' ');
}

static void add_line(struct buf *buf, const struct grid *grid, size_t row, struct buf *text)
{
	for (size_t i = 0, owed = 0; i < grid->nr_columns && !text->failed; i++) {
		const struct grid_column *column = &grid->columns[i];
		size_t used = take_cell(text, grid, row, column);
		size_t before = column->flags & GRID_RIGHT ? column->width - used : 0;

		add_spaces(buf, owed + before);
		if (used > column->width)
			used = terminal_add_within(buf, text->data, text->len, column->width);
		else
			buf_add(buf, text->data, text->len);
		owed = column->width - before - used + 1;
	}
	buf_add_char(buf, '\n');
}

struct error *grid_write(struct grid *grid, struct output *out)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct error *err = NULL;

	measure(grid, &text);
	if (grid->most_width)
		shrink(grid);
	add_line(&out->buf, grid, HEADINGS, &text);
	for (size_t row = 0; row < grid->nr_rows && !err; row++) {
		add_line(&out->buf, grid, row, &text);
		err = text.failed ? error_oom() : output_drain(out);
	}
	return err;
}
