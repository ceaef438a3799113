/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers a task from the events of a statedump. LTTng has had three layouts: process_state once
 * per level (2.1), the same with ns_inum (2.8), and process_state once, followed by process_pid_ns
 * per level (2.12). Levels come innermost first.
 */
#ifndef NSDUMP_IMPORT_LTTNG_DUMP_H
#define NSDUMP_IMPORT_LTTNG_DUMP_H

#include "base/vec.h"
#include "import/lttng/bt.h"
#include "import/lttng/tracker.h"

/* All zeros is a new one, once `tasks` is set. */
struct trace_dump {
	struct trace_tasks *tasks;
	u32 nr_tasks;

	/* The task that is being gathered, if its tid is not 0. */
	struct nsd_task task;
	struct nsd_level levels[NSD_MAX_LEVELS];
	u64 time;
	VEC(struct change) waiting; /* what other CPUs did meanwhile */
};

void dump_take_state(struct trace_dump *dump, const struct ctf_event *event);
/* Any other lttng_statedump_process_* event. */
void dump_take_namespace(struct trace_dump *dump, const struct ctf_event *event);
/* tasks_apply(), once the task that is being gathered is whole. */
void dump_apply(struct trace_dump *dump, const struct change *change);
/* No more is coming for the task that is being gathered. */
void dump_flush(struct trace_dump *dump);

#endif
