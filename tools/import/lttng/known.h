/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of each task of a trace, and working out its levels. For tracker.c. */
#ifndef NSDUMP_IMPORT_LTTNG_KNOWN_H
#define NSDUMP_IMPORT_LTTNG_KNOWN_H

#include "import/lttng/tracker.h"

struct known {
	struct nsd_task task;
	struct event_task seen; /* while it is held */
	bool held; /* only seen so far: it has no levels, and no record has told of it */
	bool exited;
	struct nsd_level levels[];
};

struct known *known_find(const struct trace_tasks *tasks, s32 tid);

/* These take the place of the tid's earlier entry, and give NULL when memory runs out. */
struct known *known_put(struct trace_tasks *tasks, const struct nsd_task *task,
			const struct nsd_level *levels);
struct known *known_hold(struct trace_tasks *tasks, const struct event_task *seen);
/* Gives a held task the levels that its contexts tell. */
struct known *known_place(struct trace_tasks *tasks, const struct known *held);
/* Notes the level of the creator's namespace, where a fork's vtids tell it. */
void known_learn_level(struct trace_tasks *tasks, const struct change *fork);
/* The child of a fork. @creator may be NULL. */
struct known *known_bear(struct trace_tasks *tasks, const struct change *fork,
			 const struct known *creator);

/* Sets the parent's ids at each of the task's levels. */
void known_set_parent(const struct trace_tasks *tasks, struct known *known, s32 ppid);

#endif
