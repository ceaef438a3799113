/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows of named columns, as a table or as JSON. One list of columns drives -o, help and both. */
#ifndef NSDUMP_CMD_COMMON_COLUMNS_H
#define NSDUMP_CMD_COMMON_COLUMNS_H

#include "base/output.h"
#include "base/vec.h"
#include "cmd/common/cell.h"

struct column {
	const char *name; /* in JSON and for -o; in capitals it is the heading */
	const char *help;
	bool numeric; /* aligned to the right */
};

/* For a list of C(name, numeric, help, its cell): the array, its indices, and a getter's cases. */
#define COLUMN_ENTRY(name, numeric, help, ...) { #name, help, numeric },
#define COLUMN_NUMBER(name, ...) COLUMN_##name,
#define COLUMN_CASE(name, numeric, help, ...) \
	case COLUMN_##name:                   \
		return __VA_ARGS__;

/* Gives a cell of @row. Its text need only last until the next call. */
typedef struct cell (*cell_getter)(void *row, size_t column);

struct columns_options {
	const char *chosen; /* -o: names and commas; a leading + adds to the defaults */
	bool json;
	bool no_headings;
};

struct columns {
	/* Set by the caller. */
	const char *name; /* of the JSON array */
	const struct column *all;
	size_t count;
	const char *defaults; /* for the table; JSON has every column unless -o is given */
	cell_getter get;
	/* Optional, for a value that is no single cell in JSON. False leaves the column to `get`. */
	bool (*add_json)(struct json *json, void *row, size_t column);

	VEC(size_t) chosen;
	bool shows_defaults; /* a table, and -o did not replace them */
	struct libscols_table *table;
	struct output out;
	struct buf scratch;
	struct json json;
};

/* Reads -o, and exits on a wrong or asked-for ("help") list. */
struct error *columns_begin(struct columns *columns, const struct columns_options *options);
bool columns_has(const struct columns *columns, size_t column);
/* One more of the defaults, for a column that only some inputs fill. Before the first row. */
struct error *columns_add_default(struct columns *columns, size_t column);
struct error *columns_add_row(struct columns *columns, void *row);
struct error *columns_finish(struct columns *columns);
void columns_deinit(struct columns *columns);

#endif
