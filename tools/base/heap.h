/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A binary heap for merging by time. All zeros is an empty one, and the earliest is at[0]. */
#ifndef NSDUMP_BASE_HEAP_H
#define NSDUMP_BASE_HEAP_H

#include "base/vec.h"

struct heap_item {
	u64 time;
	u64 order; /* decides between equal times */
	void *value;
};

/* Free it with vec_deinit(). */
struct heap {
	struct heap_item *at;
	size_t len, cap;
};

/* False when memory runs out. */
MUST_CHECK bool heap_push(struct heap *heap, struct heap_item item);
/* These two need an item. The first gives the earliest one a new time. */
void heap_delay_first(struct heap *heap, u64 time);
void heap_remove_first(struct heap *heap);

#endif
