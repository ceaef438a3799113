/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user's text as it arrives, with the time of its arrival. */
#ifndef NSDUMP_ANNOTATE_ROWS_H
#define NSDUMP_ANNOTATE_ROWS_H

#include "base/buf.h"
#include "base/input.h"
#include "base/slice.h"
#include "base/vec.h"

#define ROW_MAX ((size_t)4 << 20)

struct text_arrival {
	u64 end; /* the offset up to which the text had come */
	u64 time;
};

/* Set `in`, and zero the rest. */
struct rows {
	struct input *in;
	struct buf text;
	size_t used;
	u64 offset; /* of the first unconsumed byte */
	u64 line; /* how many have been consumed */
	char newline; /* "\r" for old Macintosh files; 0 until it is known */
	bool ended;
	VEC(struct text_arrival) arrivals;
	size_t first_arrival;
};

/* What is unconsumed. It moves with the next fill. */
static inline struct slice rows_pending(const struct rows *rows)
{
	return (struct slice){ .at = rows->text.len ? rows->text.data + rows->used : "",
			       .len = rows->text.len - rows->used };
}

static inline void rows_consume(struct rows *rows, size_t size, size_t lines)
{
	rows->used += size;
	rows->offset += size;
	rows->line += lines;
}

/* Adds what can be read without waiting, as arriving at @now. Sets *@got if there was anything, or the end. */
struct error *rows_fill(struct rows *rows, u64 now, bool *got);

/* When the next @size bytes were all there. */
u64 rows_arrival(struct rows *rows, size_t size);

/* The length of the first line of @text with its ending, or 0 if it is still to come. */
size_t rows_line_size(const struct rows *rows, struct slice text);
/* The line without its ending. */
struct slice rows_chomp(struct slice line);

void rows_deinit(struct rows *rows);

#endif
