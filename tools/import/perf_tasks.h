/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns what perf tells of tasks, piece by piece, into task records and lifecycle events. They have
 * no start times and no inner ids. Ids that are not positive are ignored.
 *
 * perf describes one task in several records in a row, so the last record is held back: call
 * tasks_flush() before adding anything else to the output. Running out of memory sets its `failed`.
 */
#ifndef NSDUMP_IMPORT_PERF_TASKS_H
#define NSDUMP_IMPORT_PERF_TASKS_H

#include "perf/decode.h"

#define TASKS_NAMESPACES 7 /* in perf's order: net, uts, ipc, pid, user, mnt, cgroup */

#define TASKS_LACK_NOTE                                                                         \
	"has no ids inside PID namespaces; for those, run 'nsdump-read --follow > ids.nsdump' " \
	"beside perf, and give that with -i and this with --samples"

struct perf_task;

/* Set `out`, and zero the rest. */
struct tasks {
	struct buf *out;
	struct table by_tid;
	struct perf_task *held;
	enum nsd_record_id held_as;
	u64 held_time;
	struct nsd_fork held_fork;
};

/* A task that was already there, and its parent or, for a thread, its leader. */
void tasks_found(struct tasks *tasks, u64 time, struct task_ref ref, struct task_ref parent);
void tasks_fork(struct tasks *tasks, u64 time, struct task_ref ref, struct task_ref creator);
void tasks_name(struct tasks *tasks, u64 time, struct task_ref ref, const char *name, bool exec);
void tasks_namespaces(struct tasks *tasks, u64 time, struct task_ref ref, const u32 *inums);
void tasks_exit(struct tasks *tasks, u64 time, struct task_ref ref);
/* A task was sampled. @name may be NULL and @cgroup_id 0. Flushes. */
void tasks_sampled(struct tasks *tasks, u64 time, struct task_ref ref, const char *name,
		   u64 cgroup_id);

/* A loss for which perf tells no start and no CPU. Flushes. */
void tasks_put_lost(struct tasks *tasks, u64 time, enum nsd_loss kind, u64 count);

/* The process of a thread, or -1. */
s32 tasks_pid_of(const struct tasks *tasks, s32 tid);

void tasks_flush(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

#endif
