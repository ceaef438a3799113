/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of rows: how the wanted fields are found in one, and how ours are added to it. */
#ifndef NSDUMP_ANNOTATE_FORMAT_H
#define NSDUMP_ANNOTATE_FORMAT_H

#include "annotate/annotate.h"
#include "annotate/rows.h"

#define ANNOTATED_ALREADY \
	"has fields with the names that would be added; choose others with --prefix"

#define STRING_(number) #number
#define STRING(number) STRING_(number)

enum row_kind {
	KIND_INCOMPLETE, /* more text must come first */
	KIND_DATA,
	KIND_BLANK, /* is copied, and not counted */
	KIND_HEADER,
	KIND_BAD,
	KIND_FOREIGN, /* is copied and counted as bad, since our fields have no place in it */
	KIND_ANNOTATED, /* has our fields already */
};

struct parsed_row {
	enum row_kind kind;
	size_t size; /* with its ending */
	size_t lines;
	const char *limit; /* for a bad row: the limit that it is past, if that is why */
	size_t insert_at; /* where our fields go */
	size_t padding; /* how many of the format's `pad` go before them */
	struct slice fields[ROW_FIELDS]; /* empty if absent; valid until the next fill or parse */
};

/* The fields that are added, in their order. */
enum cell_index {
	CELL_TID,
	CELL_PID,
	CELL_NAME,
	CELL_NS,
	CELL_NS_ID,
	CELL_CONTAINER,
	CELL_STATUS,
	CELLS,
};

/* Empty if both are. */
struct row_cell {
	const char *text;
	u64 number;
};

extern const char *const cell_names[CELLS];

struct format {
	/* Parses the first row of what is pending, which is not empty. */
	void (*parse)(struct format *format, const struct rows *rows, struct parsed_row *row);
	void (*add_cells)(const struct format *format, const struct row_cell *cells,
			  struct buf *out);
	void (*destroy)(struct format *format);
	const struct annotate_options *options;
	size_t preamble; /* the bytes before the first row, such as a title: they are copied */
	size_t preamble_lines;
	char pad;
	bool has_columns; /* every row needs all its fields, even empty */
	bool decimal_comma;
};

/*
 * These look whether the pending text from @start on, which is the start of a line, opens their
 * format. If not they leave *@ret NULL, and set *@incomplete if more text could change that.
 */
struct error *table_probe(const struct annotate_options *options, const struct rows *rows,
			  size_t start, bool *incomplete, struct format **ret);
struct error *jsonl_probe(const struct annotate_options *options, struct slice line,
			  struct format **ret);
struct error *log_create(const struct annotate_options *options, struct format **ret);

/* Finds the format. Leaves *@ret NULL if more text must come first, or if there is none at all. */
struct error *format_detect(const struct annotate_options *options, const struct rows *rows,
			    struct format **ret);

/* 2 for the same name, 1 if only case, spaces, "_" and "-" differ, else 0. */
int name_likeness(struct slice name, struct slice wanted);

/* Whether @name is one of those that we add. */
bool is_cell_name(const struct annotate_options *options, struct slice name);

/* Starts a row that is one line, and gives that line; KIND_DATA unless it is blank or incomplete. */
struct slice row_take_line(const struct rows *rows, struct parsed_row *row);

#endif
