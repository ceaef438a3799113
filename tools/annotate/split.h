/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits CSV as in RFC 4180. A quote that does not enclose a whole field is plain text. */
#ifndef NSDUMP_ANNOTATE_SPLIT_H
#define NSDUMP_ANNOTATE_SPLIT_H

#include "annotate/rows.h"

/* Goes through the fields of the row at the start of some text. */
struct splitter {
	const struct rows *rows;
	const char *start;
	const char *at;
	const char *line_end; /* before the ending of the present line */
	const char *row_end; /* after it */
	const char *end;
	size_t lines;
	char delimiter;
	bool done;
	bool incomplete; /* more text must come; `done` is set too */
};

void split_start(struct splitter *s, const struct rows *rows, struct slice text, char delimiter);

/* For split_next(). */
bool split_quoted(struct splitter *s, struct slice *field);

/* False after the last field. A field comes without its quotes; those inside it stay doubled. */
static inline bool split_next(struct splitter *s, struct slice *field)
{
	const char *at = s->at;

	if (s->done)
		return false;
	if (at < s->line_end && (*at == '"' || *at == ' ') && split_quoted(s, field))
		return !s->incomplete;
	at = memchr(at, s->delimiter, (size_t)(s->line_end - at));
	if (!at)
		at = s->line_end;
	*field = slice_between(s->at, at);
	s->done = at == s->line_end;
	s->at = at + !s->done;
	return true;
}

#endif
