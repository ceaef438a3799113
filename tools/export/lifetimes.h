/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks that a timeline shows, each with the part of its life that the capture covers. */
#ifndef NSDUMP_EXPORT_LIFETIMES_H
#define NSDUMP_EXPORT_LIFETIMES_H

#include "profile/profile.h"

struct lifetime {
	const struct task *task;
	const struct task_state *state; /* the last one in scope */
	u64 from, to; /* a main thread's cover its whole process; all cover their samples */
	bool born; /* `from` is its birth, not the capture's start */
	bool ended; /* likewise */
};

struct lifetimes {
	const struct model *model;
	/* By `from`, and a main thread before the others. Every task's leader is among them. */
	VEC(struct lifetime) list;
	u64 first, last; /* the capture's span, or the selected part of that */
	u64 end; /* of the selection: what ends later has not ended */
	struct table by_task;
};

/* Every task in scope or sampled. Needs a profile with a timeline, and @lifetimes all zeros. */
struct error *lifetimes_collect(struct lifetimes *lifetimes, const struct profile *profile);
void lifetimes_deinit(struct lifetimes *lifetimes);

/* @time on the one clock of a timeline, which is the stream's at `first`. */
u64 lifetimes_clock(const struct lifetimes *lifetimes, u64 time);

/* NULL if it is not among them. */
struct lifetime *lifetimes_find(const struct lifetimes *lifetimes, const struct task *task);

/* The part of a namespace's life that the capture covers; `task` and `state` are NULL. */
struct lifetime lifetimes_of_namespace(const struct lifetimes *lifetimes, const struct pidns *ns);

#endif
