/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that is added to a row. Rows repeat their tasks, so recent texts are kept. */
#ifndef NSDUMP_ANNOTATE_CELL_CACHE_H
#define NSDUMP_ANNOTATE_CELL_CACHE_H

#include "annotate/format.h"
#include "annotate/task_lookup.h"

struct cached_cells;

/* *@cache starts as NULL, and is freed with free(). Running out of memory sets out->failed. */
void cell_cache_add(struct cached_cells **cache, const struct model_tracker *tracker,
		    const struct format *format, const struct row_result *result, struct buf *out);

#endif
