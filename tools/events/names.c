// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/names.h"

#include <string.h>

#include "capture/source.h"

static u64 unknown_mode(u64 unused)
{
	return LTTNG_MODE_UNKNOWN;
}

/* /proc's R does not tell running from runnable, and neither does LTTng's statedump. */
static u64 status_of(u64 state)
{
	switch (state) {
	case 'R':
		return LTTNG_WAIT_CPU;
	case 'S':
	case 'D':
	case 'I':
		return LTTNG_WAIT;
	case 'Z':
		return LTTNG_ZOMBIE;
	case 'X':
		return LTTNG_DEAD;
	default:
		return LTTNG_UNNAMED;
	}
}

static const struct lttng_field no_fields[] = { { NULL } };

static const struct lttng_field state_fields[] = {
	{ "tid", FROM_TASK },
	{ "vtid", FROM_LEVEL },
	{ "pid", FROM_TASK },
	{ "vpid", FROM_LEVEL },
	{ "ppid", FROM_TASK },
	{ "vppid", FROM_LEVEL },
	{ "level", FROM_LEVEL },
	{ "name", FROM_TASK },
	{ "type", FROM_TASK },
	{ "mode", FROM_NOWHERE, NULL, unknown_mode },
	{ "submode", FROM_NOWHERE },
	{ "status", FROM_TASK, "state", status_of },
	{ "ns_level", FROM_LEVEL, "level" },
	{ "ns_inum", FROM_LEVEL },
	{ NULL },
};

static const struct lttng_field fork_fields[] = {
	{ "parent_comm", FROM_RECORD, "creator_name" },
	{ "parent_tid", FROM_RECORD, "creator_tid" },
	{ "parent_pid", FROM_RECORD, "creator_pid" },
	{ "parent_ns_inum", FROM_RECORD, "creator_ns" },
	{ "child_comm", FROM_TASK, "name" },
	{ "child_tid", FROM_TASK, "tid" },
	{ "vtids", FROM_LEVELS, "vtid" },
	{ "child_pid", FROM_TASK, "pid" },
	{ "child_ns_inum", FROM_TASK, "pid_ns" },
	{ NULL },
};

static const struct lttng_field exec_fields[] = {
	{ "filename", FROM_RECORD },
	{ "tid", FROM_TASK },
	{ "old_tid", FROM_RECORD },
	{ NULL },
};

static const struct lttng_field exit_fields[] = {
	{ "comm", FROM_TASK, "name" },
	{ "tid", FROM_TASK },
	{ "prio", FROM_RECORD },
	{ NULL },
};

const struct lttng_event *lttng_event_of(unsigned int id)
{
	static const struct lttng_event events[] = {
		[NSD_DUMP_START] = { "lttng_statedump_start", no_fields },
		[NSD_TASK] = { "lttng_statedump_process_state", state_fields },
		[NSD_DUMP_END] = { "lttng_statedump_end", no_fields },
		[NSD_FORK] = { "sched_process_fork", fork_fields },
		[NSD_EXEC] = { "sched_process_exec", exec_fields },
		[NSD_EXIT] = { "sched_process_exit", exit_fields },
	};

	return id < ARRAY_SIZE(events) && events[id].name ? &events[id] : NULL;
}

#define WORD(words, n) ((n) < ARRAY_SIZE(words) && (words)[n] ? (words)[n] : "unknown")

static const char *name_source(u64 source)
{
	return source_kind_name((u32)source);
}

const char *name_clock(u64 clock)
{
	static const char *const words[] = {
		[NSD_CLOCK_MONOTONIC] = "monotonic",
		[NSD_CLOCK_LOCAL] = "local",
		[NSD_CLOCK_BOOTTIME] = "boottime",
		[NSD_CLOCK_REALTIME] = "realtime",
	};

	return WORD(words, clock);
}

static const char *name_loss(u64 kind)
{
	static const char *const words[] = {
		[NSD_LOST_EVENTS] = "events",
		[NSD_LOST_SAMPLES] = "samples",
		[NSD_LOST_MAPPINGS] = "mappings",
		[NSD_LOST_BYTES] = "bytes",
	};

	return WORD(words, kind);
}

static const char *name_reason(u64 reason)
{
	static const char *const words[] = { [NSD_DUMP_ASKED] = "asked",
					     [NSD_DUMP_HEAL] = "heal",
					     [NSD_DUMP_RESTATED] = "restated" };

	return WORD(words, reason);
}

static const char *name_state(u64 state)
{
	static const char letters[][2] = { "R", "S", "D", "T", "t", "X", "Z", "P", "I" };

	for (size_t i = 0; i < ARRAY_SIZE(letters); i++)
		if ((u8)letters[i][0] == state)
			return letters[i];
	return "?";
}

number_namer namer_of(unsigned int id, const char *field)
{
	static const struct {
		unsigned int id;
		const char *field;
		number_namer namer;
	} namers[] = {
		{ NSD_STREAM_START, "source", name_source },
		{ NSD_STREAM_START, "clock", name_clock },
		{ NSD_LOST, "kind", name_loss },
		{ NSD_DUMP_START, "reason", name_reason },
		{ NSD_TASK, "state", name_state },
	};

	for (size_t i = 0; i < ARRAY_SIZE(namers); i++)
		if (namers[i].id == id && !strcmp(namers[i].field, field))
			return namers[i].namer;
	return NULL;
}
