// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/question.h"

#include <errno.h>

/* A time fits well this close to the capture. */
#define CLOSE (5 * NSEC_PER_SEC)
/* It fits at all within this factor, whose square is less than that between two units. */
#define NEAR_FACTOR 30
#define NEAR_ON_WALL (30ULL * 24 * 3600 * NSEC_PER_SEC)
#define YEAR_2001 (978307200ULL * NSEC_PER_SEC)

static u64 minus(u64 time, s64 offset)
{
	s64 result;

	if (__builtin_sub_overflow((s64)time, offset, &result))
		return offset < 0 ? INT64_MAX : 0;
	return (u64)max(result, 0LL);
}

struct interval interval_shifted(struct interval when, s64 offset)
{
	return (struct interval){ .from = minus(when.from, offset), .to = minus(when.to, offset) };
}

/* Clocks cut digits off, and printf rounds them, so a time may lie on either side of its text. */
static bool interval_of(const struct feed *feed, const struct stamp *stamp, struct reading reading,
			struct interval *when)
{
	u64 ns, step;

	if (!stamp_to_ns(stamp, reading.unit, &ns, &step))
		return false;
	if (reading.clock == ROW_CLOCK_EPOCH) {
		ns = model_from_clock(feed->model, NSD_CLOCK_REALTIME, ns);
		/* A time before the boot comes back as 0. */
		if (!ns || !model_maps_clock(feed->model, NSD_CLOCK_REALTIME))
			return false;
	}
	ns = min(ns, (u64)INT64_MAX);
	when->from = stamp->is_date ? ns : ns - min(ns, step / 2);
	when->to = min(ns + step - 1, (u64)INT64_MAX);
	return true;
}

/* A wall clock that nobody set counts from about the boot, as the monotonic one does. */
static bool wall_clock_is_set(const struct feed *feed)
{
	return !model_from_clock(feed->model, NSD_CLOCK_REALTIME, YEAR_2001);
}

enum fit fit_of(const struct feed *feed, struct interval when, enum row_clock clock)
{
	u64 first = feed->model->info.first_time, last = feed->known_until;
	bool close = when.to + CLOSE >= first && when.from <= last + CLOSE && when.to;
	bool near = when.to >= first / NEAR_FACTOR && when.from / NEAR_FACTOR <= last;

	if (clock == ROW_CLOCK_EPOCH && close)
		return wall_clock_is_set(feed) ? FIT_CLOSE_ON_WALL : FIT_CLOSE;
	if (clock == ROW_CLOCK_EPOCH)
		return when.from <= last + NEAR_ON_WALL ? FIT_NEAR_ON_WALL : FIT_NONE;
	/* Just after the boot, any time is close if it is read in too small a unit. */
	if (close && near)
		return FIT_CLOSE;
	return close || near ? FIT_NEAR : FIT_NONE;
}

enum fit question_fit(const struct feed *feed, const struct question *question,
		      struct reading reading)
{
	struct interval when;
	enum fit best;

	if (!interval_of(feed, &question->stamp, reading, &when))
		return FIT_NONE;
	best = fit_of(feed, when, reading.clock);
	if (reading.clock != ROW_CLOCK_MONOTONIC || !feed->has_time_offsets)
		return best;
	places_for_each(scope, question->from, 0, TIME_MAX) {
		model_for_each_holder(task, feed->model, scope->ns, question->id) {
			s64 offset = task->state->monotonic_offset;

			best = max(best,
				   fit_of(feed, interval_shifted(when, offset), reading.clock));
		}
	}
	return best;
}

struct reading reading_completed(struct reading reading, const struct stamp *stamp)
{
	return (struct reading){ .clock = stamp->is_date ? ROW_CLOCK_EPOCH : reading.clock,
				 .unit = stamp->unit ? stamp->unit : reading.unit };
}

struct error *question_settle_reading(const struct feed *feed, const struct question *question,
				      struct reading *reading)
{
	static const enum row_clock clocks[] = { ROW_CLOCK_MONOTONIC, ROW_CLOCK_HOST,
						 ROW_CLOCK_EPOCH };
	struct reading given = reading_completed(*reading, &question->stamp), chosen = given;
	enum fit best = FIT_NONE;
	bool tied = false;

	if (given.clock && given.unit)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (given.clock ? given.clock != clocks[i] : clocks[i] == ROW_CLOCK_HOST)
			continue;
		for (u64 unit = 1; unit <= NSEC_PER_SEC; unit *= 1000) {
			struct reading tried = { .clock = clocks[i], .unit = unit };
			enum fit fit = !given.unit || given.unit == unit ?
					       question_fit(feed, question, tried) :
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

bool question_when(const struct feed *feed, const struct question *question, struct reading reading,
		   struct interval *when)
{
	*when = (struct interval){ .from = 0, .to = TIME_MAX };
	reading = reading_completed(reading, &question->stamp);
	return !question->has_time || (reading.clock && reading.unit &&
				       interval_of(feed, &question->stamp, reading, when));
}
