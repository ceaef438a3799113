// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/who.h"

/* The wall clock is read a moment apart from the capture's, and slews between two readings. */
#define WALL_CLOCK_ERROR NSEC_PER_MSEC

struct candidates {
	const struct task_state *state;
	struct interval when;
	struct meaning meaning;
};

static void consider(const struct feed *feed, const struct scope_run *scope,
		     const struct task *task, struct interval when, struct candidates *found)
{
	const struct task_state *state = task_state_at(task, when.to);

	if ((scope->container && model_container(feed->model, state) != scope->container) ||
	    !meaning_add(&found->meaning, task, when.from))
		return;
	found->state = state;
	found->when = when;
}

static void find_on_our_clock(const struct feed *feed, const struct question *question,
			      struct interval when, struct candidates *found)
{
	places_for_each(scope, question->from, grace_before(when.from), when.to) {
		model_for_each_meant(task, feed->model, scope->ns, question->id, when.from,
				     when.to) {
			consider(feed, scope, task, when, found);
			if (found->meaning.count > 1 && !found->meaning.ended)
				return;
		}
	}
}

/* Each holder of the id is asked whether it lived when its own clock showed that time. */
static void find_on_their_clocks(const struct feed *feed, const struct question *question,
				 struct interval stamped, struct candidates *found)
{
	places_for_each(scope, question->from, 0, TIME_MAX) {
		model_for_each_holder(task, feed->model, scope->ns, question->id) {
			struct interval when =
				interval_shifted(stamped, task->state->monotonic_offset);

			if (task->start_time <= when.to)
				consider(feed, scope, task, when, found);
		}
	}
}

static void find(const struct feed *feed, const struct question *question, enum row_clock clock,
		 struct interval when, struct candidates *found)
{
	if (clock == ROW_CLOCK_MONOTONIC && feed->has_time_offsets) {
		find_on_their_clocks(feed, question, when, found);
		return;
	}
	find_on_our_clock(feed, question, when, found);
	if ((found->state && !found->meaning.ended) || clock != ROW_CLOCK_EPOCH)
		return;
	*found = (struct candidates){ 0 };
	when.from -= min(when.from, WALL_CLOCK_ERROR);
	when.to += WALL_CLOCK_ERROR;
	find_on_our_clock(feed, question, when, found);
}

/* The task lived in the namespace that it has an id in, so only a rival of that time matters. */
static enum row_status find_destination(const struct question *question,
					const struct candidates *found, struct answer *answer)
{
	const struct task *task = found->state->task;
	u64 to = min(found->when.to, task_held_until(task));
	u64 from = min(max(found->when.from, task->start_time), to);
	size_t alive = 0;

	if (task->flags & NSD_TASK_NO_INNER && question->to->scopes.len &&
	    question->to->scopes.at->ns->level)
		return ROW_UNKNOWN;
	places_for_each(scope, question->to, from, to) {
		if (pidns_ancestor(task->ns, scope->ns->level) == scope->ns)
			answer->to = scope->ns;
		if (++alive > 1 && answer->to)
			return ROW_AMBIGUOUS;
	}
	return answer->to ? ROW_OK : ROW_NO_ID;
}

/* A task that the first dump saw had its id from its start, but what came later is not known. */
static bool is_vouched_for(const struct feed *feed, const struct candidates *found)
{
	const struct task *task = found->state->task;

	if (task->flags & TASK_END_GUESSED && found->when.from > task->seen)
		return false;
	return !feed->source->ended || found->when.from <= feed->known_until;
}

/* While the task kept both its id and its state, if nothing else can have a say. */
static struct interval steady_around(const struct feed *feed, const struct question *question,
				     const struct task_state *state)
{
	const struct task *task = state->task, *older;
	struct interval steady = { .from = max(task->start_time, state->older ? state->since : 0),
				   .to = min(task->ended, feed->known_until) };

	if (!question->has_time)
		return (struct interval){ .from = 0, .to = TIME_MAX };
	if (question->from->scopes.len > 1 || question->to->scopes.len > 1 ||
	    feed->has_time_offsets || task->flags & TASK_END_GUESSED)
		return (struct interval){ 0 };
	older = task->ids[question->from->scopes.at->ns->level].older;
	if (older)
		steady.from = max(steady.from, min(task_held_until(older), TIME_ANY) + 1);
	for (const struct task_state *newer = task->state; newer != state; newer = newer->older)
		steady.to = min(steady.to, newer->since - 1);
	return steady;
}

void who_is(const struct feed *feed, const struct question *question, struct reading reading,
	    struct answer *answer)
{
	struct candidates found = { 0 };
	struct interval when;

	*answer = (struct answer){ .status = ROW_BAD_TIME, .time = TIME_MAX };
	if (!question_when(feed, question, reading, &when))
		return;
	reading.clock = question->has_time ? reading_completed(reading, &question->stamp).clock :
					     ROW_CLOCK_HOST;
	find(feed, question, reading.clock, when, &found);
	if (found.meaning.count != 1) {
		answer->status = found.meaning.count ? ROW_AMBIGUOUS : ROW_UNKNOWN;
		return;
	}
	/* A long-lived task would match a time in the wrong unit too. */
	if (question->has_time && found.when.from > feed->known_until &&
	    fit_of(feed, found.when, reading.clock) == FIT_NONE)
		return;
	answer->status = find_destination(question, &found, answer);
	if (answer->status == ROW_AMBIGUOUS || answer->status == ROW_UNKNOWN) {
		answer->to = NULL;
		return;
	}
	answer->state = found.state;
	answer->time = found.when.to;
	answer->tid = task_tid(found.state->task);
	if (answer->status == ROW_OK && !is_vouched_for(feed, &found))
		answer->status = ROW_PRESUMED;
	else
		answer->holds = steady_around(feed, question, found.state);
}
