/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lines drawn as a tree, of any depth, within the terminal's width. A long line wraps between its
 * words. Deep branches start over at the left, behind the number of columns that they left out.
 */
#ifndef NSDUMP_CMD_COMMON_OUTLINE_H
#define NSDUMP_CMD_COMMON_OUTLINE_H

#include "base/vec.h"
#include "cmd/common/terminal.h"

enum outline_style {
	OUTLINE_PLAIN,
	OUTLINE_BOUNDARY,
	OUTLINE_FADED,
};

struct outline {
	struct buf *buf;
	size_t width;
	size_t margin; /* the columns before the branches, which the caller fills */
	bool unicode;
	bool colour;
	VEC(bool) continues; /* at each depth: more siblings follow */
	size_t column;
	size_t indent; /* the column at which this line's words began */
	enum outline_style style;
	bool has_children;
};

/* Looks at standard output, the locale and COLUMNS. */
void outline_init(struct outline *outline, struct buf *buf, size_t margin);
void outline_deinit(struct outline *outline);

/* After the margin. Depth 0 has no branch. Without memory the buffer is marked as failed. */
void outline_begin(struct outline *outline, size_t depth, bool last, bool has_children,
		   enum outline_style style);
/* The same for the only child of the last line: right below it, and at its depth. */
void outline_begin_below(struct outline *outline, bool has_children);
/* Printable text after @separator, which is a space or stays visible where the line wraps. */
void outline_word(struct outline *outline, char separator, const char *text, size_t len);
void outline_end(struct outline *outline);

#endif
