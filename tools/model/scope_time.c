// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope_time.h"

#include <errno.h>

#include "base/span.h"
#include "base/times.h"
#include "base/typed_time.h"
#include "model/moment.h"

#define DAY (24 * 3600 * NSEC_PER_SEC)

static u64 now(void)
{
	static u64 first_asked;

	first_asked = first_asked ?: times_now(CLOCK_REALTIME);
	return first_asked;
}

/* What is no time counts as seconds. */
static struct typed_time read_quietly(const char *text)
{
	struct typed_time typed = { 0 };
	struct error *err = text ? typed_time_parse(text, now(), &typed) : NULL;

	if (err)
		typed.form = TIME_SECONDS;
	error_free(err);
	return typed;
}

enum time_form scope_time_form(const char *text)
{
	return read_quietly(text).form;
}

static u64 wall_time(const struct model *model, u64 time)
{
	return model_to_clock(model, NSD_CLOCK_REALTIME, time);
}

/* A time of day is looked for in @range. Before the boot it gives 0. */
static struct error *parse_in(const struct model *model, const char *text, struct window range,
			      u64 *time)
{
	const struct stream_info *info = &model->info;
	struct typed_time typed;
	struct error *err = typed_time_parse(text, now(), &typed);

	if (err)
		return err;
	if (typed.form >= TIME_AGO && !model_maps_clock(model, NSD_CLOCK_REALTIME))
		return error_new(
			EINVAL,
			"'%s': the input does not record the wall clock; give seconds instead, or a time like +90s or end-90s",
			text);
	if (typed.form >= TIME_OF_DAY)
		err = typed_time_find_day(&typed, wall_time(model, range.since),
					  wall_time(model, range.until), &typed.ns);
	if (typed.form == TIME_SECONDS)
		*time = model_from_clock(model, NSD_CLOCK_MONOTONIC, typed.ns);
	else if (typed.form == TIME_FROM_START)
		*time = info->first_time + min(typed.ns, TIME_MAX - info->first_time);
	else if (typed.form == TIME_FROM_END)
		*time = info->last_time - min(typed.ns, info->last_time);
	else if (typed.form == TIME_AGO)
		*time = model_from_clock(model, NSD_CLOCK_REALTIME, typed.ns);
	else
		*time = model_when_shown(model, NSD_CLOCK_REALTIME, typed.ns);
	*time = min(*time, TIME_ANY - 1);
	return error_wrap(err, "'%s'", text);
}

static struct window whole(const struct model *model)
{
	return (struct window){ model->info.first_time, model->info.last_time };
}

struct error *scope_parse_time(const struct model *model, const char *text, u64 *time)
{
	return parse_in(model, text, whole(model), time);
}

/* Each time of day was put where it fits the stream best. This puts it beside the other end. */
static struct error *reorder(const struct model *model, const char *since, const char *until,
			     struct window *window)
{
	struct typed_time from = read_quietly(since), to = read_quietly(until);
	bool both = from.form == TIME_OF_DAY && to.form == TIME_OF_DAY;
	struct window moved = *window;
	struct error *err = NULL;

	if (to.form == TIME_OF_DAY) {
		u64 middle = min(window->since, TIME_ANY - DAY) + DAY / 2;

		err = parse_in(model, until, (struct window){ middle, middle }, &moved.until);
	} else if (from.form == TIME_OF_DAY) {
		u64 middle = window->until - min(window->until, DAY / 2);

		err = parse_in(model, since, (struct window){ middle, middle }, &moved.since);
	}
	if (err)
		return err;
	/* 23:50 to 00:10 is a window, and 03:10 to 03:00 a slip. */
	if (moved.since > moved.until ||
	    (moved.until - moved.since > DAY / 2 && !(both && from.ns < to.ns)))
		return error_new(EINVAL, "the window would end ('%s') before it begins ('%s')",
				 until, since);
	*window = moved;
	return NULL;
}

struct error *scope_parse_window(const struct model *model, const char *since, const char *until,
				 struct window *window)
{
	struct error *err;

	*window = (struct window){ 0, TIME_ANY };
	err = since ? scope_parse_time(model, since, &window->since) : NULL;
	if (!err && until)
		err = scope_parse_time(model, until, &window->until);
	return err || window->since <= window->until ? err : reorder(model, since, until, window);
}

void scope_add_time(struct buf *buf, const struct model *model, const char *like, u64 time)
{
	const struct stream_info *info = &model->info;
	struct typed_time typed = read_quietly(like);

	if (typed.form == TIME_FROM_START && time >= info->first_time) {
		buf_add_char(buf, '+');
		span_add(buf, time - info->first_time);
	} else if (typed.form == TIME_FROM_END && time <= info->last_time) {
		buf_add_str(buf, time < info->last_time ? "end-" : "end");
		if (time < info->last_time)
			span_add(buf, info->last_time - time);
	} else if (typed.form >= TIME_AGO && model_maps_clock(model, NSD_CLOCK_REALTIME)) {
		typed_time_add(buf, &typed, wall_time(model, time), now());
	} else {
		moment_add_seconds(buf, model, time);
	}
}

const char *scope_time_advice(const char *text)
{
	struct typed_time typed = read_quietly(text);

	if (typed.form == TIME_AGO)
		return "; -10m counts back from now, and end-10m from the end of the input";
	if (typed.form != TIME_SECONDS)
		return "";
	return typed.ns > 1000000000 * NSEC_PER_SEC ?
		       "; for seconds since 1970, put @ in front" :
		       "; for seconds from its start, put + in front";
}
