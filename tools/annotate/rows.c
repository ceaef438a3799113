// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/rows.h"

/* A progress bar's "\r" is no line ending, so it takes two of them and no "\n". */
static void find_newline(struct rows *rows)
{
	struct slice text = rows_pending(rows);
	const char *first = memchr(text.at, '\r', text.len);

	if (memchr(text.at, '\n', text.len))
		rows->newline = '\n';
	else if (first &&
		 (rows->ended || (const char *)memrchr(text.at, '\r', text.len) > first + 1))
		rows->newline = '\r';
}

static void make_room(struct rows *rows)
{
	if (rows->used && rows->used >= rows->text.len / 2) {
		rows->text.len -= rows->used;
		memmove(rows->text.data, rows->text.data + rows->used, rows->text.len);
		rows->used = 0;
	}
	rows_arrival(rows, 0);
	if (rows->first_arrival > rows->arrivals.len / 2) {
		rows->arrivals.len -= rows->first_arrival;
		memmove(rows->arrivals.at, rows->arrivals.at + rows->first_arrival,
			rows->arrivals.len * sizeof(*rows->arrivals.at));
		rows->first_arrival = 0;
	}
}

struct error *rows_fill(struct rows *rows, u64 now, bool *got)
{
	struct error *err = rows->ended ? NULL : input_try_fill(rows->in, 1);

	*got = !rows->ended && (input_len(rows->in) || rows->in->eof);
	if (err || !*got)
		return err;
	make_room(rows);
	buf_add(&rows->text, input_data(rows->in), input_len(rows->in));
	input_consume(rows->in, input_len(rows->in));
	rows->ended = rows->in->eof;
	if (!rows->newline)
		find_newline(rows);
	/* All of a file was there from the start. */
	if (rows->in->seekable && rows->arrivals.len)
		now = rows->arrivals.at[0].time;
	if (rows->text.failed ||
	    !vec_push(&rows->arrivals,
		      (struct text_arrival){ .end = rows->offset + rows_pending(rows).len,
					     .time = now }))
		return error_oom();
	return NULL;
}

u64 rows_arrival(struct rows *rows, size_t size)
{
	while (rows->first_arrival + 1 < rows->arrivals.len &&
	       rows->arrivals.at[rows->first_arrival].end < rows->offset + size)
		rows->first_arrival++;
	return rows->arrivals.len ? rows->arrivals.at[rows->first_arrival].time : 0;
}

size_t rows_line_size(const struct rows *rows, struct slice text)
{
	const char *end = rows->newline ? memchr(text.at, rows->newline, text.len) : NULL;

	if (end)
		return (size_t)(end - text.at) + 1;
	return rows->ended ? text.len : 0;
}

struct slice rows_chomp(struct slice line)
{
	if (line.len && line.at[line.len - 1] == '\n')
		line.len--;
	while (line.len && line.at[line.len - 1] == '\r')
		line.len--;
	return line;
}

void rows_deinit(struct rows *rows)
{
	buf_deinit(&rows->text);
	vec_deinit(&rows->arrivals);
}
