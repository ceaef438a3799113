// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/heap.h"

static bool is_before(const struct heap_item *a, const struct heap_item *b)
{
	return a->time != b->time ? a->time < b->time : a->order < b->order;
}

bool heap_push(struct heap *heap, struct heap_item item)
{
	size_t i = heap->len;

	if (!vec_push(heap, item))
		return false;
	for (; i && is_before(&item, &heap->at[(i - 1) / 2]); i = (i - 1) / 2)
		heap->at[i] = heap->at[(i - 1) / 2];
	heap->at[i] = item;
	return true;
}

void heap_delay_first(struct heap *heap, u64 time)
{
	struct heap_item *at = heap->at, item = at[0];
	size_t i = 0, len = heap->len;

	item.time = time;
	for (size_t child = 1; child < len; i = child, child = 2 * i + 1) {
		if (child + 1 < len && is_before(&at[child + 1], &at[child]))
			child++;
		if (!is_before(&at[child], &item))
			break;
		at[i] = at[child];
	}
	at[i] = item;
}

void heap_remove_first(struct heap *heap)
{
	heap->at[0] = heap->at[--heap->len];
	heap_delay_first(heap, heap->at[0].time);
}
