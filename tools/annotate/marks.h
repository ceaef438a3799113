/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that is added to a row. Rows repeat their tasks, so recent texts are kept. */
#ifndef NSDUMP_ANNOTATE_MARKS_H
#define NSDUMP_ANNOTATE_MARKS_H

#include "annotate/format.h"
#include "annotate/who.h"

struct mark;

/* All zeros is an empty one. */
struct marks {
	struct mark *recent;
};

/* Running out of memory sets out->failed. */
void marks_add(struct marks *marks, const struct feed *feed, const struct format *format,
	       const struct answer *answer, struct buf *out);
void marks_add_header(const struct format *format, struct buf *out);
void marks_deinit(struct marks *marks);

#endif
