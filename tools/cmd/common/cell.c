// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/cell.h"

#include "base/text.h"
#include "base/times.h"

struct cell cell_text(const char *text)
{
	return (struct cell){ .type = text && *text ? CELL_TEXT : CELL_NONE, .text = text };
}

void json_cell(struct json *json, const char *key, struct cell cell)
{
	if (cell.type == CELL_NUMBER || cell.type == CELL_TIME)
		json_u64(json, key, cell.number);
	else if (cell.type == CELL_SIGNED)
		json_s64(json, key, (s64)cell.number);
	else if (cell.type == CELL_BOOL)
		json_bool(json, key, cell.number);
	else
		json_text(json, key, cell.type == CELL_TEXT ? cell.text : NULL);
}

void cell_add_text(struct buf *buf, struct cell cell)
{
	switch (cell.type) {
	case CELL_NONE:
		buf_add_char(buf, '-');
		break;
	case CELL_TIME:
		times_add_seconds(buf, cell.number);
		break;
	case CELL_BOOL:
		buf_add_str(buf, cell.number ? "yes" : "no");
		break;
	case CELL_TEXT:
		text_add_printable(buf, cell.text);
		break;
	case CELL_NUMBER:
		buf_add_u64(buf, cell.number);
		break;
	case CELL_SIGNED:
		buf_add_s64(buf, (s64)cell.number);
		break;
	}
}
