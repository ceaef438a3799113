// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/who.h"

#include <errno.h>

/* The wall clock is read a moment apart from the capture's, and slews between two readings. */
#define WALL_CLOCK_ERROR NSEC_PER_MSEC
/* A time fits well this close to the capture. */
#define CLOSE (5 * NSEC_PER_SEC)
/* It fits at all within this factor, whose square is less than that between two units. */
#define NEAR_FACTOR 30
#define NEAR_ON_WALL (30ULL * 24 * 3600 * NSEC_PER_SEC)

struct candidates {
	const struct task_state *state;
	struct interval when;
	bool several;
};

enum fit {
	FIT_NONE,
	FIT_NEAR,
	FIT_NEAR_ON_WALL, /* a far narrower coincidence */
	FIT_CLOSE,
};

static u64 minus(u64 time, s64 offset)
{
	s64 result;

	if (__builtin_sub_overflow((s64)time, offset, &result))
		return offset < 0 ? INT64_MAX : 0;
	return (u64)max(result, 0LL);
}

static struct interval shifted(struct interval when, s64 offset)
{
	return (struct interval){ minus(when.from, offset), minus(when.to, offset) };
}

/* Clocks cut digits off, and printf rounds them, so a time may lie on either side of its text. */
static bool interval_of(const struct feed *feed, const struct stamp *stamp, struct reading reading,
			struct interval *when)
{
	u64 ns, step;

	if (!stamp_to_ns(stamp, reading.unit, &ns, &step) ||
	    (reading.clock == ROW_CLOCK_EPOCH && !model_from_realtime(feed->model, ns, &ns)))
		return false;
	ns = min(ns, (u64)INT64_MAX);
	when->from = stamp->is_date ? ns : ns - min(ns, step / 2);
	when->to = min(ns + step - 1, (u64)INT64_MAX);
	return true;
}

static enum fit fit_of(const struct feed *feed, struct interval when, enum row_clock clock)
{
	u64 first = feed->model->info.first_time, last = feed->known_until;

	if (when.to + CLOSE >= first && when.from <= last + CLOSE && when.to)
		return FIT_CLOSE;
	if (clock == ROW_CLOCK_EPOCH)
		return when.to && when.from <= last + NEAR_ON_WALL ? FIT_NEAR_ON_WALL : FIT_NONE;
	return when.to >= first / NEAR_FACTOR && when.from / NEAR_FACTOR <= last ? FIT_NEAR :
										   FIT_NONE;
}

#define for_each_holder(task, model, ns, id)                                             \
	for (const struct task *task = model_last_holder(model, ns, id, TIME_MAX); task; \
	     task = task->ids[(ns)->level].older)

/* The best fit on the host's clock, or on that of any task that had the id. */
static enum fit best_fit(const struct feed *feed, const struct question *question,
			 struct reading reading)
{
	struct interval when;
	enum fit best;

	if (!interval_of(feed, &question->stamp, reading, &when))
		return FIT_NONE;
	best = fit_of(feed, when, reading.clock);
	if (reading.clock != ROW_CLOCK_MONOTONIC || !feed->has_time_offsets)
		return best;
	places_for_each(scope, question->from, 0, TIME_MAX)
		for_each_holder(task, feed->model, scope->ns, question->id) best =
			max(best, fit_of(feed, shifted(when, task->state->monotonic_offset),
					 reading.clock));
	return best;
}

static struct reading completed(struct reading reading, const struct stamp *stamp)
{
	return (struct reading){ stamp->is_date ? ROW_CLOCK_EPOCH : reading.clock,
				 stamp->unit ? stamp->unit : reading.unit };
}

struct error *who_settle_reading(const struct feed *feed, const struct question *question,
				 struct reading *reading)
{
	static const enum row_clock clocks[] = { ROW_CLOCK_MONOTONIC, ROW_CLOCK_HOST,
						 ROW_CLOCK_EPOCH };
	struct reading given = completed(*reading, &question->stamp), chosen = given;
	enum fit best = FIT_NONE;
	bool tied = false;

	if (given.clock && given.unit)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (given.clock ? given.clock != clocks[i] : clocks[i] == ROW_CLOCK_HOST)
			continue;
		for (u64 unit = 1; unit <= NSEC_PER_SEC; unit *= 1000) {
			struct reading tried = { clocks[i], unit };
			enum fit fit = !given.unit || given.unit == unit ?
					       best_fit(feed, question, tried) :
					       FIT_NONE;

			tied = fit == best || (tied && fit < best);
			if (fit > best) {
				best = fit;
				chosen = tried;
			}
		}
	}
	if (best != FIT_NONE && tied)
		return error_new(EINVAL, "its time fits the capture in more than one unit; give "
					 "--unit and --clock");
	reading->clock = chosen.clock;
	if (!question->stamp.unit)
		reading->unit = chosen.unit;
	return NULL;
}

static void consider(const struct feed *feed, const struct scope *scope, const struct task *task,
		     struct interval when, struct candidates *found)
{
	const struct task_state *state = task_state_at(task, when.to);

	if (scope->container && !scope_contains(feed->model, scope, state))
		return;
	/* One task can have the same id at two levels. */
	found->several |= found->state && found->state->task != task;
	found->state = state;
	found->when = when;
}

static void find_on_our_clock(const struct feed *feed, const struct question *question,
			      struct interval when, struct candidates *found)
{
	places_for_each(scope, question->from, when.from, when.to)
	{
		const struct task *task =
			model_last_holder(feed->model, scope->ns, question->id, when.to);

		for (; task && task_held_until(task) >= when.from && !found->several;
		     task = task->ids[scope->ns->level].older)
			consider(feed, scope, task, when, found);
		if (found->several)
			return;
	}
}

/* Each holder of the id is asked whether it lived when its own clock showed that time. */
static void find_on_their_clocks(const struct feed *feed, const struct question *question,
				 struct interval stamped, struct candidates *found)
{
	places_for_each(scope, question->from, 0, TIME_MAX)
	{
		for_each_holder(task, feed->model, scope->ns, question->id)
		{
			struct interval when = shifted(stamped, task->state->monotonic_offset);

			if (task->start_time <= when.to && task_held_until(task) >= when.from)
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
	if (found->state || clock != ROW_CLOCK_EPOCH)
		return;
	when = (struct interval){ minus(when.from, WALL_CLOCK_ERROR), when.to + WALL_CLOCK_ERROR };
	find_on_our_clock(feed, question, when, found);
}

/* The task lived in the namespace that it has an id in, so only a rival of that time matters. */
static enum row_status find_destination(const struct question *question,
					const struct candidates *found, struct answer *answer)
{
	const struct task *task = found->state->task;
	u64 from = max(found->when.from, task->start_time);
	u64 to = min(found->when.to, task_held_until(task));
	size_t alive = 0;

	if (task->flags & NSD_TASK_NO_INNER && question->to->scopes.len &&
	    question->to->scopes.at->ns->level)
		return ROW_UNKNOWN;
	places_for_each(scope, question->to, from, to)
	{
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
	struct interval steady = { max(task->start_time, state->older ? state->since : 0),
				   min(task->ended, feed->known_until) };

	if (!question->has_time)
		return (struct interval){ 0, TIME_MAX };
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

bool who_asks_when(const struct feed *feed, const struct question *question, struct reading reading,
		   struct interval *when)
{
	*when = (struct interval){ 0, TIME_MAX };
	reading = completed(reading, &question->stamp);
	return !question->has_time || (reading.clock && reading.unit &&
				       interval_of(feed, &question->stamp, reading, when));
}

void who_is(const struct feed *feed, const struct question *question, struct reading reading,
	    struct answer *answer)
{
	struct candidates found = { 0 };
	struct interval when;

	*answer = (struct answer){ ROW_BAD_TIME, .time = TIME_MAX };
	if (!who_asks_when(feed, question, reading, &when))
		return;
	reading.clock =
		question->has_time ? completed(reading, &question->stamp).clock : ROW_CLOCK_HOST;
	find(feed, question, reading.clock, when, &found);
	if (!found.state || found.several) {
		answer->status = found.several ? ROW_AMBIGUOUS : ROW_UNKNOWN;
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
