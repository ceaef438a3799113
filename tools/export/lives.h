/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks that a timeline shows, each with the part of its life that the capture covers. */
#ifndef NSDUMP_EXPORT_LIVES_H
#define NSDUMP_EXPORT_LIVES_H

#include "profile/profile.h"

struct life {
	const struct task *task;
	const struct task_state *state; /* the last one in scope */
	u64 from, to; /* a main thread's cover its whole process; all cover their samples */
	bool born; /* `from` is its birth, not the capture's start */
	bool ended; /* likewise */
};

struct lives {
	/* By `from`, and a main thread before the others. Every task's leader is among them. */
	VEC(struct life) list;
	u64 first, last; /* the capture's span */
	struct table by_task;
};

/* Every task in scope or sampled. Needs a profile with a timeline, and @lives all zeros. */
struct error *lives_collect(struct lives *lives, const struct profile *profile);
void lives_deinit(struct lives *lives);

/* NULL if it is not among them. */
const struct life *lives_find(const struct lives *lives, const struct task *task);

/* The part of a namespace's life that the capture covers; `task` and `state` are NULL. */
struct life lives_of_namespace(const struct lives *lives, const struct pidns *ns);

#endif
