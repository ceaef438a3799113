/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value that can be shown in a table or in JSON. */
#ifndef NSDUMP_CMD_COMMON_CELL_H
#define NSDUMP_CMD_COMMON_CELL_H

#include "base/json.h"

struct cell {
	enum {
		CELL_NONE,
		CELL_NUMBER,
		CELL_SIGNED,
		CELL_TIME,
		CELL_BOOL,
		CELL_TEXT
	} type;
	u64 number;
	const char *text;
};

#define CELL(kind, value) ((struct cell){ .type = CELL_##kind, .number = (u64)(value) })
/* For a value of which 0 means "not known". */
#define CELL_KNOWN(kind, value) ((value) ? CELL(kind, value) : CELL(NONE, 0))

/* NULL and empty text are "none". */
struct cell cell_text(const char *text);

void json_cell(struct json *json, const char *key, struct cell cell);
/* "-" for none. */
void cell_add_text(struct buf *buf, struct cell cell);

#endif
