/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The processes in /proc, with their parents and PID namespaces. Threads are not kept. */
#ifndef NSDUMP_LIVE_PROCFS_TREE_H
#define NSDUMP_LIVE_PROCFS_TREE_H

#include "base/error.h"
#include "base/vec.h"
#include "live/procfs/task.h"

/* How the mounted /proc relates to the reader. */
struct proc_view {
	int fd; /* of /proc */
	u32 above; /* how many levels it shows above the reader's own */
	u32 ns_inum; /* of level 0 */
	bool foreign; /* the reader is not in it, so level 0 is /proc's namespace instead */
};

struct error *proc_view_open(struct proc_view *view);

struct proc_ns {
	struct proc_ns *parent;
	u64 start_time; /* 0 if not known */
	u32 inum; /* likewise */
	u32 level;
};

struct proc_process {
	struct proc_process *parent; /* NULL if /proc does not show one */
	struct proc_ns *ns; /* NULL if it is not at or below level 0 */
	u64 start_time;
	s32 ppid;
	u32 nr_ids;
	bool outside; /* known not to be at or below level 0 */
	bool placed; /* private */
	s32 pids[]; /* from /proc's level on */
};

struct proc_tree {
	VEC(struct proc_process *) processes; /* parents first */
	struct table by_pid; /* at /proc's level */
	u32 unreadable; /* left out: listed, but forbidden */
	u32 unplaced; /* left out: they may or may not be below level 0 */

	/* Private. */
	const struct proc_view *view;
	struct proc_reader *reader;
	VEC(struct proc_process *) found;
	VEC(struct proc_ns *) namespaces;
	struct table by_inum;
	struct proc_ns *root;
	int failure; /* an errno value */
};

/*
 * Every process or, unless @only is 0, that one and its ancestors. @tree starts as all zeros, and
 * needs proc_tree_deinit() on failure too.
 */
struct error *proc_tree_read(struct proc_tree *tree, const struct proc_view *view,
			     struct proc_reader *reader, s32 only);
void proc_tree_deinit(struct proc_tree *tree);

/* Whether a task's files were unreadable for a reason that is the task's, not the reader's. */
bool proc_is_routine(int code);

#endif
