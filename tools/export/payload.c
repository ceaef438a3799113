// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/payload.h"

#include "base/varint.h"
#include "export/resource.h"

/* Allowances for the values and references of a row, a task's ids and a resource's labels. */
#define ROW_BYTES 64
#define TASK_BYTES 256
#define RESOURCE_BYTES 1024

/* A row's key is this, and then its locations. */
struct row_head {
	const struct task_state *state; /* NULL with DETAIL_RESOURCE */
	u32 resource, wait;
};

void payload_init(struct payload *payload, const struct profile *profile,
		  enum payload_detail detail)
{
	const struct model *model = profile->model;
	struct window window = scope_window(model, &profile->scope);

	*payload = (struct payload){
		.profile = profile,
		.detail = detail,
		.type = value_type_of(profile),
		.dictionary = { .profile = profile, .has_addresses = detail == DETAIL_ADDRESS },
		.duration = window.until - window.since -
			    model_unrecorded(model, window.since, window.until),
	};
	if (model->info.flags & NSD_STREAM_HAS_REALTIME)
		payload->wall_time = model_to_clock(model, NSD_CLOCK_REALTIME, window.since);
}

void payload_deinit(struct payload *payload)
{
	dictionary_deinit(&payload->dictionary);
	vec_deinit(&payload->rows);
	vec_deinit(&payload->resources);
	intern_deinit(&payload->row_keys);
	intern_deinit(&payload->resource_keys);
	intern_deinit(&payload->tasks);
	buf_deinit(&payload->key);
}

/* Leaves the head in `key`. */
static void begin_key(struct payload *payload, const struct profile_stack *stack)
{
	u64 resource = resource_key(payload->profile->model, stack->state);
	struct row_head head = {
		.state = payload->detail == DETAIL_RESOURCE ? NULL : stack->state,
		.resource = intern_add(&payload->resource_keys, &resource, sizeof(resource)),
		.wait = stack->wait,
	};

	if (head.resource == INTERN_NONE ||
	    (head.resource == payload->resources.len &&
	     !vec_push(&payload->resources, stack->state)) ||
	    intern_add(&payload->tasks, &(uintptr_t){ (uintptr_t)head.state }, sizeof(uintptr_t)) ==
		    INTERN_NONE)
		payload->key.failed = true;
	payload->key.len = 0;
	buf_add(&payload->key, &head, sizeof(head));
}

static void add_mark(struct payload *payload, const char *name)
{
	buf_add_varint(&payload->key, dictionary_mark(&payload->dictionary, name));
}

/* NULL without memory. */
static struct payload_row *find_row(struct payload *payload, const struct profile_stack *stack)
{
	const struct buf *key = &payload->key;
	u32 index = key->failed || payload->dictionary.failed ?
			    INTERN_NONE :
			    intern_add(&payload->row_keys, key->data, key->len);
	struct payload_row row = { .stack = stack };
	const struct row_head *head;

	if (index != payload->rows.len)
		return index == INTERN_NONE ? NULL : &payload->rows.at[index];
	head = intern_get(&payload->row_keys, index);
	row.resource = head->resource;
	row.locations = slice_between((const char *)(head + 1), (const char *)head + key->len);
	payload->bytes += row.locations.len + ROW_BYTES;
	return vec_push(&payload->rows, row) ? &payload->rows.at[index] : NULL;
}

static void count(struct payload *payload, const struct profile_stack *stack, u64 samples,
		  u64 weight)
{
	struct payload_row *row = find_row(payload, stack);

	if (!row) {
		payload->dictionary.failed = true;
		return;
	}
	row->samples += samples;
	row->weight += weight;
	payload->samples += samples;
	payload->weight += weight;
	if (!payload->profile->frames.at[stack->self].named)
		payload->unnamed_samples += samples;
}

static const char *process_name(const struct profile_stack *stack)
{
	const struct task_state *state = stack->state;
	const struct task *leader = state->task->leader;

	if (leader != state->task && !(leader->flags & TASK_INFERRED))
		state = task_state_at(leader, state->since);
	return state->name[0] ? state->name : profile_task_name(stack);
}

void payload_add(struct payload *payload, const struct profile_stack *stack, u64 samples,
		 u64 weight)
{
	/* A store would keep the outermost frames instead, and lose the function that ran. */
	bool is_cut = payload->detail != DETAIL_ADDRESS && stack->nr_frames >= STORE_MOST_FRAMES;

	begin_key(payload, stack);
	dictionary_add_frames(&payload->dictionary, stack->frames,
			      is_cut ? STORE_MOST_FRAMES - 2 : stack->nr_frames, &payload->key);
	if (is_cut)
		add_mark(payload, "[truncated]");
	if (payload->detail == DETAIL_RESOURCE)
		add_mark(payload, process_name(stack));
	count(payload, stack, samples, weight);
}

void payload_add_all(struct payload *payload)
{
	vec_for_each(stack, &payload->profile->stacks)
		if (payload_takes(payload->detail, stack))
			payload_add(payload, stack, stack->samples, stack->weight);
}

/* With room for @rows more. */
static bool is_full(const struct payload *payload, size_t rows)
{
	size_t bytes = payload->dictionary.bytes + payload->bytes + rows * ROW_BYTES +
		       payload->tasks.entries.len * TASK_BYTES +
		       payload->resources.len * RESOURCE_BYTES;

	return payload->rows.len + rows >= STORE_MOST_ROWS || bytes >= STORE_FULL_BYTES;
}

bool payload_is_full(const struct payload *payload)
{
	return is_full(payload, 0);
}

static int compare_weights(const void *left, const void *right)
{
	const struct payload_row *a = left, *b = right;

	return compare(b->weight, a->weight) ?: compare(a->stack, b->stack);
}

u64 payload_fold_to_fit(struct payload *payload)
{
	CLEANUP(payload_deinit) struct payload whole = { 0 };
	size_t others;
	u64 folded = 0;

	if (!payload_is_full(payload) || payload->dictionary.failed)
		return 0;
	whole = *payload;
	others = whole.resources.len * (profile_counts_waits(whole.profile) ? WAIT_KINDS : 1);
	payload_init(payload, whole.profile, whole.detail);
	vec_sort(&whole.rows, compare_weights);
	vec_for_each(row, &whole.rows) {
		if (!folded && !is_full(payload, others)) {
			payload_add(payload, row->stack, row->samples, row->weight);
			continue;
		}
		begin_key(payload, row->stack);
		add_mark(payload, "[other]");
		count(payload, row->stack, row->samples, row->weight);
		folded += row->samples;
	}
	return folded;
}

u64 payload_period(const struct payload *payload)
{
	return payload->samples ?
		       value_of_weight(&payload->type, payload->weight) / payload->samples :
		       0;
}
