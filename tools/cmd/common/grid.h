/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table that keeps no cell: it asks for each once to measure it, and again to write it. So it can
 * have any number of rows, and can be fitted to a screen.
 */
#ifndef NSDUMP_CMD_COMMON_GRID_H
#define NSDUMP_CMD_COMMON_GRID_H

#include "base/output.h"
#include "cmd/common/cell.h"

#define GRID_COLUMNS 16

#define GRID_RIGHT 0x1
#define GRID_SHRINKS 0x2 /* may lose the middle of its text, so that the table fits */

struct grid_column {
	size_t id;
	const char *heading; /* written in capitals */
	unsigned int flags;
	size_t width;
};

struct grid {
	size_t nr_rows;
	/* Its text need only last until the next call. */
	struct cell (*get)(void *context, size_t row, size_t id);
	void *context;
	size_t most_width; /* or 0 */

	struct grid_column columns[GRID_COLUMNS];
	size_t nr_columns;
};

void grid_add_column(struct grid *grid, size_t id, const char *heading, unsigned int flags);
struct error *grid_write(struct grid *grid, struct output *out);

#endif
