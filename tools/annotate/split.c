// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/split.h"

static void enter_line(struct splitter *s, const char *at)
{
	struct slice line = slice_between(at, s->end);

	line.len = rows_line_size(s->rows, line);
	s->incomplete = !line.len && !s->rows->ended;
	s->done = s->incomplete;
	s->row_end = slice_end(line);
	s->line_end = slice_end(rows_chomp(line));
}

void split_start(struct splitter *s, const struct rows *rows, struct slice text, char delimiter)
{
	*s = (struct splitter){ .rows = rows,
				.start = text.at,
				.at = text.at,
				.end = slice_end(text),
				.lines = 1,
				.delimiter = delimiter };
	enter_line(s, text.at);
}

static const char *skip_spaces(const struct splitter *s, const char *at)
{
	while (at < s->line_end && *at == ' ' && s->delimiter != ' ')
		at++;
	return at;
}

/* The quote that closes a field, or NULL. */
static const char *find_closing(const char *at, const char *end)
{
	while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
		at += 2;
	return at;
}

bool split_quoted(struct splitter *s, struct slice *field)
{
	const char *open = skip_spaces(s, s->at), *close, *next, *limit;
	struct splitter moved = *s;

	if (open == s->line_end || *open != '"')
		return false;
	limit = (size_t)(s->end - s->start) > ROW_MAX ? s->start + ROW_MAX : s->end;
	close = open < limit ? find_closing(open + 1, limit) : NULL;
	if (!close) {
		s->incomplete = !s->rows->ended && limit == s->end;
		s->done = s->incomplete;
		return s->incomplete;
	}
	if (close >= s->line_end) {
		enter_line(&moved, close);
		for (const char *at = open; at < close; at++)
			moved.lines += *at == s->rows->newline;
	}
	next = skip_spaces(&moved, close + 1);
	if (!moved.incomplete && next < moved.line_end && *next != s->delimiter)
		return false;
	*s = moved;
	*field = slice_between(open + 1, close);
	s->done |= next >= s->line_end;
	s->at = next + !s->done;
	return true;
}
