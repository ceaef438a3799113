// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one mapping between the stream's clock and the others, whose offsets change over time. */
#include <string.h>

#include "model/internal.h"

/* Two clocks are read a moment apart. Less than this is not a step. */
#define CLOCK_JITTER (20 * NSEC_PER_USEC)

static bool add_step(struct clock_steps *steps, u64 time, s64 offset, u64 jitter)
{
	struct clock_step step = { .since = time, .offset = offset };

	if (steps->len &&
	    (u64)offset - (u64)steps->at[steps->len - 1].offset + jitter <= 2 * jitter)
		return true;
	if (__builtin_add_overflow(time, offset, &step.lowest))
		step.lowest = offset < 0 ? 0 : TIME_MAX;
	for (size_t i = steps->len; i-- && steps->at[i].lowest > step.lowest;)
		steps->at[i].lowest = step.lowest;
	return vec_push(steps, step);
}

bool clocks_apply(struct model *model, u64 time, s64 realtime, s64 boottime, s64 local)
{
	u32 flags = model->info.flags;

	/* The scheduler's clock drifts, so each of its offsets is better than the last. */
	return (!(flags & NSD_STREAM_HAS_REALTIME) ||
		add_step(&model->clocks[NSD_CLOCK_REALTIME], time, realtime, CLOCK_JITTER)) &&
	       (!(flags & NSD_STREAM_HAS_BOOTTIME) ||
		add_step(&model->clocks[NSD_CLOCK_BOOTTIME], time, boottime, CLOCK_JITTER)) &&
	       (!(flags & NSD_STREAM_HAS_LOCAL) ||
		add_step(&model->clocks[NSD_CLOCK_LOCAL], time, local, 0));
}

bool clocks_add_boot(struct model *model, u64 time)
{
	struct clock_steps *steps = &model->clocks[NSD_CLOCK_MONOTONIC];

	return (steps->len || add_step(steps, 0, 0, 0)) && add_step(steps, time, (s64)-time, 0);
}

static bool add_outlined(struct clock_steps *steps, const struct clock_steps *outlined, u64 base,
			 u64 from, u64 to)
{
	vec_for_each(step, outlined)
		if (step->since >= base && step->since - base >= from && step->since - base < to &&
		    !add_step(steps, step->since - base, (s64)((u64)step->offset + base),
			      CLOCK_JITTER))
			return false;
	return true;
}

bool clocks_adopt(struct model *model, const struct model *outline, u64 base)
{
	const struct clock_steps *outlined = &outline->clocks[NSD_CLOCK_REALTIME];
	struct clock_steps *steps = &model->clocks[NSD_CLOCK_REALTIME], read = *steps;
	bool ok;

	if (!read.len)
		return true;
	*steps = (struct clock_steps){ 0 };
	ok = add_outlined(steps, outlined, base, 0, read.at[0].since);
	vec_for_each(step, &read)
		ok = ok && add_step(steps, step->since, step->offset, 0);
	vec_deinit(&read);
	return ok && add_outlined(steps, outlined, base, model->info.last_time, TIME_MAX);
}

/* The last step that began by @time, which is on the other clock if @is_reading; else the first. */
static size_t find_step(const struct clock_steps *steps, u64 time, bool is_reading)
{
	const struct clock_step *at = steps->at;

	return partition_point(i, 1, steps->len,
			       (is_reading ? at[i].lowest : at[i].since) <= time) -
	       1;
}

void clocks_prune(struct model *model, u64 time)
{
	for (size_t clock = 0; clock < ARRAY_SIZE(model->clocks); clock++) {
		struct clock_steps *steps = &model->clocks[clock];
		size_t old = find_step(steps, time, false);

		steps->len -= old;
		if (old)
			memmove(steps->at, steps->at + old, steps->len * sizeof(*steps->at));
	}
}

static bool has_steps(const struct model *model, u32 clock)
{
	return clock < NSD_CLOCK_UNKNOWN && model->clocks[clock].len;
}

bool model_maps_clock(const struct model *model, u32 clock)
{
	return clock == NSD_CLOCK_MONOTONIC || has_steps(model, clock);
}

s64 model_clock_offset(const struct model *model, u32 clock, u64 time)
{
	if (!has_steps(model, clock))
		return 0;
	return model->clocks[clock].at[find_step(&model->clocks[clock], time, false)].offset;
}

u64 model_from_clock(const struct model *model, u32 clock, u64 reading)
{
	const struct clock_steps *steps;
	size_t step;
	u64 time;

	if (!has_steps(model, clock))
		return reading;
	steps = &model->clocks[clock];
	step = find_step(steps, reading, true);
	if (__builtin_sub_overflow(reading, steps->at[step].offset, &time))
		return 0;
	return step + 1 < steps->len ? min(time, steps->at[step + 1].since) : time;
}

u64 model_follow_wall(const struct model *model, u64 first, u64 time)
{
	const struct clock_steps *steps = &model->clocks[NSD_CLOCK_REALTIME];
	size_t start = steps->len ? find_step(steps, first, false) : 0;
	u64 moved = 0;

	for (size_t i = start + 1; i < steps->len && steps->at[i].since <= time; i++) {
		const struct clock_step *step = &steps->at[i];
		const struct gap *gap = model_gap_at(model, step->since);
		u64 wanted = (u64)step->offset - (u64)steps->at[start].offset;
		u64 least = moved - (gap && gap->reboot ? step->since - max(gap->from, first) : 0);

		moved = (s64)wanted > (s64)least ? wanted : least;
	}
	return time + moved;
}

u64 model_when_shown(const struct model *model, u32 clock, u64 reading)
{
	u64 end = model->info.last_time;

	for (size_t i = has_steps(model, clock) ? model->clocks[clock].len : 0; i--;) {
		const struct clock_step *step = &model->clocks[clock].at[i];
		u64 time = reading - (u64)step->offset;

		if (step->since <= time && time <= end)
			return time;
		end = step->since;
	}
	return model_from_clock(model, clock, reading);
}
