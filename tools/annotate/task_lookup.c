// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/task_lookup.h"

/* The wall clock is read a moment apart from the capture's, and slews between two readings. */
#define WALL_CLOCK_ERROR NSEC_PER_MSEC

struct row_candidates {
	const struct task_state *state;
	struct interval when;
	struct meaning meaning;
};

static void consider(const struct model_tracker *tracker, const struct scope_run *scope,
		     const struct task *task, struct interval when, struct row_candidates *found)
{
	const struct task_state *state = task_state_at(task, when.to);

	if ((scope->container && model_container(tracker->model, state) != scope->container) ||
	    !meaning_add(&found->meaning, task, when.from))
		return;
	found->state = state;
	found->when = when;
}

static void find_on_our_clock(const struct model_tracker *tracker, const struct row_query *query,
			      struct interval when, struct row_candidates *found)
{
	ns_set_for_each(scope, query->from, grace_before(when.from), when.to) {
		model_for_each_meant(task, tracker->model, scope->ns, query->id, when.from,
				     when.to) {
			consider(tracker, scope, task, when, found);
			if (found->meaning.count > 1 && !found->meaning.ended)
				return;
		}
	}
}

/* Each holder of the id counts if it lived when its own clock showed that time. */
static void find_on_their_clocks(const struct model_tracker *tracker, const struct row_query *query,
				 struct interval logged, struct row_candidates *found)
{
	ns_set_for_each(scope, query->from, 0, TIME_MAX) {
		model_for_each_holder(task, tracker->model, scope->ns, query->id) {
			struct interval when =
				interval_shifted(logged, task->state->monotonic_offset);

			if (task->start_time <= when.to &&
			    task->start_time >= model_boot_time(tracker->model, TIME_MAX))
				consider(tracker, scope, task, when, found);
		}
	}
}

static void find(const struct model_tracker *tracker, const struct row_query *query,
		 enum row_clock clock, struct interval when, struct row_candidates *found)
{
	if (clock == ROW_CLOCK_MONOTONIC && tracker->has_time_offsets) {
		find_on_their_clocks(tracker, query, when, found);
		return;
	}
	find_on_our_clock(tracker, query, when, found);
	if ((found->state && !found->meaning.ended) || clock != ROW_CLOCK_EPOCH)
		return;
	*found = (struct row_candidates){ 0 };
	when.from -= min(when.from, WALL_CLOCK_ERROR);
	when.to += WALL_CLOCK_ERROR;
	find_on_our_clock(tracker, query, when, found);
}

/* The task lived in the namespace that it has an id in, so only another namespace of that time matters. */
static enum row_status find_destination(const struct row_query *query,
					const struct row_candidates *found,
					struct row_result *result)
{
	const struct task *task = found->state->task;
	u64 to = min(found->when.to, task_held_until(task));
	u64 from = min(max(found->when.from, task->start_time), to);
	size_t alive = 0;

	if (task->flags & NSD_TASK_NO_INNER && query->to->scopes.len &&
	    query->to->scopes.at->ns->level)
		return ROW_UNKNOWN;
	ns_set_for_each(scope, query->to, from, to) {
		if (pidns_ancestor(task->ns, scope->ns->level) == scope->ns)
			result->to = scope->ns;
		if (++alive > 1 && result->to)
			return ROW_AMBIGUOUS;
	}
	return result->to ? ROW_OK : ROW_NO_ID;
}

/* A task that the first dump saw had its id from its start, but what came later is not known. */
static bool is_covered(const struct model_tracker *tracker, const struct row_candidates *found)
{
	const struct task *task = found->state->task;

	if (task->flags & TASK_END_GUESSED && found->when.from > task->seen)
		return false;
	return !tracker->source->ended || found->when.from <= tracker->known_until;
}

/* While the task kept both its id and its state, if nothing else can change the result. */
static struct interval unchanged_interval(const struct model_tracker *tracker,
					  const struct row_query *query,
					  const struct task_state *state)
{
	const struct task *task = state->task, *older;
	struct interval unchanged = { .from = max(task->start_time,
						  state->older ? state->since : 0),
				      .to = min(task->ended, tracker->known_until) };

	if (!query->has_time)
		return (struct interval){ .from = 0, .to = TIME_MAX };
	if (query->from->scopes.len > 1 || query->to->scopes.len > 1 || tracker->has_time_offsets ||
	    task->flags & TASK_END_GUESSED)
		return (struct interval){ 0 };
	older = task->ids[query->from->scopes.at->ns->level].older;
	if (older)
		unchanged.from = max(unchanged.from, min(task_held_until(older), TIME_ANY) + 1);
	for (const struct task_state *newer = task->state; newer != state; newer = newer->older)
		unchanged.to = min(unchanged.to, newer->since - 1);
	return unchanged;
}

void task_lookup(const struct model_tracker *tracker, const struct row_query *query,
		 struct time_base base, struct row_result *result)
{
	struct row_candidates found = { 0 };
	struct interval when;

	*result = (struct row_result){ .status = ROW_BAD_TIME, .time = TIME_MAX };
	if (!query_interval(tracker, query, base, &when))
		return;
	base.clock = query->has_time ? time_base_for(base, &query->ts).clock : ROW_CLOCK_HOST;
	find(tracker, query, base.clock, when, &found);
	if (found.meaning.count != 1) {
		result->status = found.meaning.count ? ROW_AMBIGUOUS : ROW_UNKNOWN;
		return;
	}
	/* A long-lived task would match a time in the wrong unit too. */
	if (query->has_time && found.when.from > tracker->known_until &&
	    fit_of(tracker, found.when, base.clock) == FIT_NONE)
		return;
	result->status = find_destination(query, &found, result);
	if (result->status == ROW_AMBIGUOUS || result->status == ROW_UNKNOWN) {
		result->to = NULL;
		return;
	}
	result->state = found.state;
	result->time = found.when.to;
	result->tid = task_tid(found.state->task);
	if (result->status == ROW_OK && !is_covered(tracker, &found))
		result->status = ROW_PRESUMED;
	else
		result->valid = unchanged_interval(tracker, query, found.state);
}
