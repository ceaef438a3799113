// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/query.h"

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
static bool interval_of(const struct model_tracker *tracker, const struct timestamp *ts,
			struct time_base base, struct interval *when)
{
	u64 ns, step;

	if (!timestamp_to_ns(ts, base.unit, &ns, &step))
		return false;
	if (base.clock == ROW_CLOCK_EPOCH) {
		ns = model_from_clock(tracker->model, NSD_CLOCK_REALTIME, ns);
		/* A time before the boot comes back as 0. */
		if (!ns || !model_maps_clock(tracker->model, NSD_CLOCK_REALTIME))
			return false;
	} else if (!tracker->options->at) {
		ns = model_from_clock(tracker->model, NSD_CLOCK_MONOTONIC, min(ns, (u64)INT64_MAX));
	}
	ns = min(ns, (u64)INT64_MAX);
	when->from = ts->is_date ? ns : ns - min(ns, step / 2);
	when->to = min(ns + step - 1, (u64)INT64_MAX);
	return true;
}

/* A wall clock that nobody set counts from about the boot, as the monotonic one does. */
static bool wall_clock_is_set(const struct model_tracker *tracker)
{
	return !model_from_clock(tracker->model, NSD_CLOCK_REALTIME, YEAR_2001);
}

/* When the recording of the boot that began at @boot did. */
static u64 first_time_of(const struct model *model, u64 boot)
{
	const struct gap *gap = model_gap_at(model, boot);

	return max(gap ? gap->to : boot, model->info.first_time);
}

enum fit fit_of(const struct model_tracker *tracker, struct interval when, enum row_clock clock)
{
	/* A monotonic time is one of the last boot. */
	u64 boot = clock == ROW_CLOCK_EPOCH || tracker->options->at ?
			   0 :
			   model_boot_time(tracker->model, TIME_MAX);
	u64 first = first_time_of(tracker->model, boot) - boot;
	u64 last = max(tracker->known_until, boot) - boot;
	u64 from = max(when.from, boot) - boot, to = max(when.to, boot) - boot;
	bool close = to + CLOSE >= first && from <= last + CLOSE && to;
	bool near = to >= first / NEAR_FACTOR && from / NEAR_FACTOR <= last;

	if (clock == ROW_CLOCK_EPOCH && close)
		return wall_clock_is_set(tracker) ? FIT_CLOSE_ON_WALL : FIT_CLOSE;
	if (clock == ROW_CLOCK_EPOCH)
		return when.from <= last + NEAR_ON_WALL ? FIT_NEAR_ON_WALL : FIT_NONE;
	/* Just after the boot, any time is close if it is read in too small a unit. */
	if (close && near)
		return FIT_CLOSE;
	return close || near ? FIT_NEAR : FIT_NONE;
}

enum fit query_fit(const struct model_tracker *tracker, const struct row_query *query,
		   struct time_base base)
{
	struct interval when;
	enum fit best;

	if (!interval_of(tracker, &query->ts, base, &when))
		return FIT_NONE;
	best = fit_of(tracker, when, base.clock);
	if (base.clock != ROW_CLOCK_MONOTONIC || !tracker->has_time_offsets)
		return best;
	ns_set_for_each(scope, query->from, 0, TIME_MAX) {
		model_for_each_holder(task, tracker->model, scope->ns, query->id) {
			s64 offset = task->state->monotonic_offset;

			best = max(best,
				   fit_of(tracker, interval_shifted(when, offset), base.clock));
		}
	}
	return best;
}

struct time_base time_base_for(struct time_base base, const struct timestamp *ts)
{
	return (struct time_base){ .clock = ts->is_date ? ROW_CLOCK_EPOCH : base.clock,
				   .unit = ts->unit ? ts->unit : base.unit };
}

struct error *query_infer_time_base(const struct model_tracker *tracker,
				    const struct row_query *query, struct time_base *base)
{
	static const enum row_clock clocks[] = { ROW_CLOCK_MONOTONIC, ROW_CLOCK_HOST,
						 ROW_CLOCK_EPOCH };
	struct time_base given = time_base_for(*base, &query->ts), chosen = given;
	enum fit best = FIT_NONE;
	bool tied = false;

	if (given.clock && given.unit)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (given.clock ? given.clock != clocks[i] : clocks[i] == ROW_CLOCK_HOST)
			continue;
		for (u64 unit = 1; unit <= NSEC_PER_SEC; unit *= 1000) {
			struct time_base tried = { .clock = clocks[i], .unit = unit };
			enum fit fit = !given.unit || given.unit == unit ?
					       query_fit(tracker, query, tried) :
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
	base->clock = chosen.clock;
	if (!query->ts.unit)
		base->unit = chosen.unit;
	return NULL;
}

bool query_interval(const struct model_tracker *tracker, const struct row_query *query,
		    struct time_base base, struct interval *when)
{
	*when = (struct interval){ .from = 0, .to = TIME_MAX };
	base = time_base_for(base, &query->ts);
	return !query->has_time ||
	       (base.clock && base.unit && interval_of(tracker, &query->ts, base, when));
}
