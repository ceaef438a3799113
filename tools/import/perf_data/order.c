// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/order.h"

/* Runs are kept in blocks. Most are large, but a file written backwards has a run per record. */
#define BLOCK_FIRST ((size_t)512)
#define BLOCK_FULL ((size_t)128 << 10)
#define MAX_SPARE 128

struct entry {
	u64 time;
	u16 type;
	u16 misc;
	u16 size;
	bool swapped;
	char body[] __attribute__((aligned(8)));
};

struct run {
	struct run *next_spare;
	u64 last_time;
	size_t used;
	size_t len;
	size_t cap;
	char data[] __attribute__((aligned(8)));
};

static size_t entry_size(size_t body_size)
{
	return sizeof(struct entry) + ALIGN_UP(body_size, 8);
}

static const struct entry *first_entry(const struct run *run)
{
	return (const void *)(run->data + run->used);
}

static bool earlier(const struct run_head *a, const struct run_head *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static bool close_run(struct perf_order *order)
{
	struct run_head head;
	size_t i = order->heap.len;

	if (!order->open)
		return true;
	head = (struct run_head){ .time = first_entry(order->open)->time,
				  .number = order->nr_runs++,
				  .run = order->open };
	if (!vec_push(&order->heap, head))
		return false;
	for (; i && earlier(&head, &order->heap.at[(i - 1) / 2]); i = (i - 1) / 2)
		order->heap.at[i] = order->heap.at[(i - 1) / 2];
	order->heap.at[i] = head;
	order->open = NULL;
	return true;
}

static bool open_run(struct perf_order *order, size_t cap)
{
	struct run *run = order->spare;

	if (cap == BLOCK_FULL && run && run->cap == BLOCK_FULL) {
		order->spare = run->next_spare;
		order->nr_spare--;
	} else {
		run = malloc(sizeof(*run) + cap);
		if (!run)
			return false;
	}
	*run = (struct run){ .cap = cap };
	order->open = run;
	order->bytes += sizeof(*run) + cap;
	return true;
}

/* The caller still reads the record that emptied the newest spare block: it is freed later. */
static void trim_spares(struct perf_order *order)
{
	struct run *run = order->spare;

	if (run && (run->cap != BLOCK_FULL || order->nr_spare > MAX_SPARE)) {
		order->spare = run->next_spare;
		order->nr_spare--;
		free(run);
	}
}

bool perf_order_add(struct perf_order *order, const struct perf_record *rec, u64 time)
{
	size_t size = entry_size(rec->body.left);
	struct run *run = order->open;
	struct entry *entry;

	if (!run || time < run->last_time || size > run->cap - run->len) {
		size_t cap = run && time >= run->last_time ? 4 * run->cap : BLOCK_FIRST;

		trim_spares(order);
		if (!close_run(order) || !open_run(order, max(min(cap, BLOCK_FULL), size)))
			return false;
		run = order->open;
	}
	entry = (void *)(run->data + run->len);
	*entry = (struct entry){ .time = time,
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

static void sift_down(struct perf_order *order, struct run_head head)
{
	struct run_head *heap = order->heap.at;
	size_t i = 0;

	for (size_t child = 1; child < order->heap.len; child = 2 * i + 1) {
		if (child + 1 < order->heap.len && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &head))
			break;
		heap[i] = heap[child];
		i = child;
	}
	heap[i] = head;
}

bool perf_order_pop(struct perf_order *order, struct perf_record *rec, u64 *time)
{
	const struct entry *entry;
	struct run_head head;

	if (!order->heap.len)
		return false;
	head = order->heap.at[0];
	/* What has no time waits for a record that has one, so that the stream's start is known. */
	if ((head.time > order->safe || !order->safe) && order->bytes <= PERF_ORDER_MAX_BYTES)
		return false;
	trim_spares(order);
	entry = first_entry(head.run);
	*time = entry->time;
	*rec = (struct perf_record){
		.type = entry->type,
		.misc = entry->misc,
		.body = { .at = entry->body, .left = entry->size, .swapped = entry->swapped }
	};
	head.run->used += entry_size(entry->size);
	if (head.run->used < head.run->len) {
		head.time = first_entry(head.run)->time;
	} else {
		order->bytes -= sizeof(*head.run) + head.run->cap;
		head.run->next_spare = order->spare;
		order->spare = head.run;
		order->nr_spare++;
		head = order->heap.at[--order->heap.len];
	}
	sift_down(order, head);
	return true;
}

void perf_order_deinit(struct perf_order *order)
{
	vec_for_each(head, &order->heap)
		free(head->run);
	vec_deinit(&order->heap);
	free(order->open);
	while (order->spare) {
		struct run *run = order->spare;

		order->spare = run->next_spare;
		free(run);
	}
}
