// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/interval.h"

#include <errno.h>

#include "export/resource.h"

/* The interval's samples of one stack. */
struct stack_share {
	const struct profile_stack *stack;
	u32 resource,
		rank; /* both in order of appearance, which does not depend on what else was read */
	u64 samples, weight;
};

struct share_list {
	VEC(struct stack_share) shares;
	struct table by_stack; /* -> its index, plus 1 */
	struct intern resources;
};

static void share_list_deinit(struct share_list *list)
{
	vec_deinit(&list->shares);
	table_deinit(&list->by_stack);
	intern_deinit(&list->resources);
}

/* NULL without memory. */
static struct stack_share *find_share(struct share_list *list, const struct profile *profile,
				      u32 number)
{
	struct stack_share share = { .stack = &profile->stacks.at[number],
				     .rank = (u32)list->shares.len };
	u64 index = table_get(&list->by_stack, number), key;

	if (index)
		return &list->shares.at[index - 1];
	key = resource_key(profile->model, share.stack->state);
	share.resource = intern_add(&list->resources, &key, sizeof(key));
	if (share.resource == INTERN_NONE || !vec_push(&list->shares, share) ||
	    !table_put(&list->by_stack, number, list->shares.len))
		return NULL;
	return &list->shares.at[share.rank];
}

static int compare_shares(const void *left, const void *right)
{
	const struct stack_share *a = left, *b = right;

	return compare(a->resource, b->resource) ?: compare(a->rank, b->rank);
}

static struct error *add_up(const struct store_interval *interval, struct share_list *list)
{
	const struct profile *profile = interval->profile;
	const struct profile_sample *samples = profile->samples.at;
	size_t count = profile->samples.len;

	for (size_t at = partition_point(i, 0, count, samples[i].time < interval->window.since);
	     at < count && samples[at].time <= interval->window.until; at++) {
		struct stack_share *share;

		if (!payload_takes(interval->detail, &profile->stacks.at[samples[at].stack]))
			continue;
		share = find_share(list, profile, samples[at].stack);
		if (!share)
			return error_oom();
		share->samples++;
		share->weight += samples[at].period;
	}
	vec_sort(&list->shares, compare_shares);
	return NULL;
}

/* Makes the empty @payload of the shares from *@next on, as far as they fit. */
static void fill(const struct store_interval *interval, const struct share_list *list, size_t *next,
		 struct payload *payload)
{
	const struct stack_share *first = &list->shares.at[*next];

	payload_init(payload, interval->profile, interval->detail);
	payload->wall_time = interval->wall_time;
	payload->duration = interval->window.until - interval->window.since + 1;
	payload->extra_labels = interval->labels;
	for (; *next < list->shares.len && !payload_is_full(payload); ++*next) {
		const struct stack_share *share = &list->shares.at[*next];

		if (interval->sender->protocol->has_one_resource &&
		    share->resource != first->resource)
			return;
		payload_add(payload, share->stack, share->samples, share->weight);
	}
}

struct error *interval_send(struct store_interval *interval)
{
	CLEANUP(share_list_deinit) struct share_list list = { 0 };
	struct error *err = add_up(interval, &list);
	u64 profiles = 0;

	interval->sender->has_told_refusal = false;
	for (size_t next = 0, number = 0; !err && next < list.shares.len; number++) {
		CLEANUP(payload_deinit) struct payload payload = { 0 };

		fill(interval, &list, &next, &payload);
		payload.wall_time += profiles * STORE_TIME_STEP;
		profiles += payload.resources.len;
		if (number < interval->requests_done)
			continue;
		err = sender_send(interval->sender, &payload);
		interval->requests_done += !err;
		if (!err && interval->note_progress)
			err = interval->note_progress(interval->context, interval);
	}
	if (!err || err->code != ETIME)
		return err;
	error_free(err);
	interval->sender->totals.aged_out_time +=
		interval->window.until - interval->window.since + 1;
	return NULL;
}
