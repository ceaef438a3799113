// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/order.h"

/* Runs are kept in blocks. Most are large, but a file written backwards has a run per record. */
#define BLOCK_FIRST ((size_t)512)
#define BLOCK_FULL ((size_t)128 << 10)
#define MAX_SPARE 128

struct queued_record {
	u64 time;
	u16 type;
	u16 misc;
	u16 size;
	bool swapped;
	char body[] __attribute__((aligned(8)));
};

struct sorted_run {
	struct sorted_run *next_spare;
	u64 last_time;
	size_t used;
	size_t len;
	size_t cap;
	char data[] __attribute__((aligned(8)));
};

static size_t entry_size(size_t body_size)
{
	return sizeof(struct queued_record) + ALIGN_UP(body_size, 8);
}

static const struct queued_record *first_entry(const struct sorted_run *run)
{
	return (const void *)(run->data + run->used);
}

static bool close_run(struct perf_order *order)
{
	if (order->open &&
	    !heap_push(&order->heap, (struct heap_item){ .time = first_entry(order->open)->time,
							 .order = order->nr_runs++,
							 .value = order->open }))
		return false;
	order->open = NULL;
	return true;
}

static bool open_run(struct perf_order *order, size_t cap)
{
	struct sorted_run *run = order->spare;

	if (cap == BLOCK_FULL && run && run->cap == BLOCK_FULL) {
		order->spare = run->next_spare;
		order->nr_spare--;
	} else {
		run = malloc(sizeof(*run) + cap);
		if (!run)
			return false;
	}
	*run = (struct sorted_run){ .cap = cap };
	order->open = run;
	order->bytes += sizeof(*run) + cap;
	return true;
}

/* The caller still reads the record that emptied the newest spare block: it is freed later. */
static void trim_spares(struct perf_order *order)
{
	struct sorted_run *run = order->spare;

	if (run && (run->cap != BLOCK_FULL || order->nr_spare > MAX_SPARE)) {
		order->spare = run->next_spare;
		order->nr_spare--;
		free(run);
	}
}

bool perf_order_add(struct perf_order *order, const struct perf_record *rec, u64 time)
{
	size_t size = entry_size(rec->body.left);
	struct sorted_run *run = order->open;
	struct queued_record *entry;

	if (!run || time < run->last_time || size > run->cap - run->len) {
		size_t cap = run && time >= run->last_time ? 4 * run->cap : BLOCK_FIRST;

		trim_spares(order);
		if (!close_run(order) || !open_run(order, max(min(cap, BLOCK_FULL), size)))
			return false;
		run = order->open;
	}
	entry = (void *)(run->data + run->len);
	*entry = (struct queued_record){ .time = time,
					 .type = (u16)rec->type,
					 .misc = rec->misc,
					 .size = (u16)rec->body.left,
					 .swapped = rec->body.swapped };
	memcpy(entry->body, rec->body.at, rec->body.left);
	run->len += size;
	run->last_time = time;
	order->latest = max(order->latest, time);
	return true;
}

/*
 * A buffer that was read early in this round can still hold records older than this round's latest,
 * but none older than the previous round's.
 */
bool perf_order_end_round(struct perf_order *order)
{
	order->safe = order->latest_before_round;
	order->latest_before_round = order->latest;
	return close_run(order);
}

bool perf_order_end(struct perf_order *order)
{
	order->safe = UINT64_MAX;
	return close_run(order);
}

bool perf_order_pop(struct perf_order *order, struct perf_record *rec, u64 *time)
{
	const struct queued_record *entry;
	struct sorted_run *run;

	if (!order->heap.len)
		return false;
	run = order->heap.at->value;
	/* What has no time waits for a record that has one, so that the stream's start is known. */
	if ((order->heap.at->time > order->safe || !order->safe) &&
	    order->bytes <= PERF_ORDER_MAX_BYTES)
		return false;
	trim_spares(order);
	entry = first_entry(run);
	*time = entry->time;
	*rec = (struct perf_record){
		.type = entry->type,
		.misc = entry->misc,
		.body = { .at = entry->body, .left = entry->size, .swapped = entry->swapped }
	};
	run->used += entry_size(entry->size);
	if (run->used < run->len) {
		heap_delay_first(&order->heap, first_entry(run)->time);
	} else {
		order->bytes -= sizeof(*run) + run->cap;
		run->next_spare = order->spare;
		order->spare = run;
		order->nr_spare++;
		heap_remove_first(&order->heap);
	}
	return true;
}

void perf_order_deinit(struct perf_order *order)
{
	vec_for_each(head, &order->heap)
		free(head->value);
	vec_deinit(&order->heap);
	free(order->open);
	while (order->spare) {
		struct sorted_run *run = order->spare;

		order->spare = run->next_spare;
		free(run);
	}
}
