// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/moment.h"

#include "base/text.h"
#include "base/times.h"

static u64 wall_of(const struct model *model, u64 time)
{
	return model_to_clock(model, NSD_CLOCK_REALTIME, time);
}

/* @earlier is taken off the wall clock's reading. */
static void add_text(struct buf *buf, const struct model *model, u64 time, u64 earlier)
{
	u64 wall = wall_of(model, time) - earlier;
	time_t seconds = (time_t)(wall / NSEC_PER_SEC);
	char text[40];
	struct tm tm;

	if (!model_maps_clock(model, NSD_CLOCK_REALTIME) || !localtime_r(&seconds, &tm)) {
		moment_add_seconds(buf, model, time);
		return;
	}
	strftime(text, sizeof(text), "%F %T", &tm);
	buf_printf(buf, "%s.%03u", text, (unsigned int)(wall % NSEC_PER_SEC / NSEC_PER_MSEC));
}

static void add_iso(struct json *json, const char *key, const struct model *model, u64 time,
		    u64 earlier)
{
	struct buf *buf;

	if (time == TIME_MAX || !model_maps_clock(model, NSD_CLOCK_REALTIME)) {
		json_text(json, key, NULL);
		return;
	}
	buf = json_value(json, key);
	buf_add_char(buf, '"');
	times_add_iso(buf, wall_of(model, time) - earlier);
	buf_add_char(buf, '"');
}

void moment_add_text(struct buf *buf, const struct model *model, u64 time)
{
	add_text(buf, model, time, 0);
}

void moment_add_json(struct json *json, const char *key, const struct model *model, u64 time)
{
	add_iso(json, key, model, time, 0);
}

void moment_add_seconds(struct buf *buf, const struct model *model, u64 time)
{
	times_add_seconds(buf, time - model_boot_time(model, time));
	if (!model->reboots.len)
		return;
	buf_add_str(buf, " of boot ");
	text_add_printable(buf, model_boot_id(model, time));
}

void moment_add_end(struct buf *buf, const struct model *model, u64 ended)
{
	const struct gap *gap = model_gap_at(model, ended);

	if (ended == TIME_MAX)
		return;
	buf_add_str(buf, gap ? " to some time after " : " to ");
	moment_add_seconds(buf, model, gap ? gap->last_seen : ended);
}

bool gap_is_in(const struct gap *gap, struct window window)
{
	if (gap->asleep)
		return window.since <= gap->to && gap->to <= window.until;
	return gap->from < gap->to && window.since < gap->to && gap->from < window.until;
}

u64 gap_length(const struct model *model, const struct gap *gap)
{
	u64 from = wall_of(model, gap->from), to = wall_of(model, gap->to);

	return gap->asleep ?: gap->reboot && from < to ? to - from : gap->to - gap->from;
}

void gap_add_text(struct buf *buf, const struct model *model, const struct gap *gap)
{
	buf_add_str(buf, "from ");
	add_text(buf, model, gap->from, gap->asleep);
	buf_add_str(buf, " to ");
	moment_add_text(buf, model, gap->to);
	if (gap->reboot)
		buf_add_str(buf, ", in which the machine booted again");
	else if (gap->asleep)
		buf_add_str(buf, ", in which the machine was suspended");
}

static void add_boot_id(struct json *json, const char *key, const struct model *model, u64 time)
{
	const char *id = model_boot_id(model, time);

	json_text(json, key, *id ? id : NULL);
}

void gap_add_json(struct json *json, const struct model *model, const struct gap *gap)
{
	json_text(json, "kind", gap->reboot ? "reboot" : gap->asleep ? "suspend" : "stop");
	add_boot_id(json, "boot_id", model, gap->from);
	json_u64(json, "start_time", gap->from - model_boot_time(model, gap->from));
	add_iso(json, "start_wall_time", model, gap->from, gap->asleep);
	add_boot_id(json, "end_boot_id", model, gap->to);
	json_u64(json, "end_time", gap->to - model_boot_time(model, gap->to));
	moment_add_json(json, "end_wall_time", model, gap->to);
	json_u64(json, "duration", gap_length(model, gap));
}

void gaps_add_json(struct json *json, const struct model *model, struct window window)
{
	json_open(json, "gaps", '[');
	vec_for_each(gap, &model->gaps) {
		if (!gap_is_in(gap, window))
			continue;
		json_open(json_line(json), NULL, '{');
		gap_add_json(json, model, gap);
		json_close(json, '}');
	}
	json_close(json, ']');
}
