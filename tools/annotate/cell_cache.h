/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that is added to a row. Rows repeat their tasks, so recent texts are kept. */
#ifndef NSDUMP_ANNOTATE_CELL_CACHE_H
#define NSDUMP_ANNOTATE_CELL_CACHE_H

#include "annotate/format.h"
#include "annotate/task_lookup.h"

struct cached_cells;

/* All zeros is an empty one. */
struct cell_cache {
	struct cached_cells *recent;
};

/* Running out of memory sets out->failed. */
void cell_cache_add(struct cell_cache *cache, const struct model_tracker *tracker,
		    const struct format *format, const struct row_result *result, struct buf *out);
void cell_cache_add_header(const struct format *format, struct buf *out);
void cell_cache_deinit(struct cell_cache *cache);

#endif
