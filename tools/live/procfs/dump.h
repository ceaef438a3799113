/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statedumps from /proc, a task at a time. */
#ifndef NSDUMP_LIVE_PROCFS_DUMP_H
#define NSDUMP_LIVE_PROCFS_DUMP_H

#include <dirent.h>

#include "capture/record.h"
#include "live/procfs/tree.h"

struct proc_dump {
	struct proc_view view;
	struct nsd_clocks clocks; /* as of proc_dump_init() */
	struct proc_reader reader;
	struct proc_tree tree;
	size_t next_process;
	int process_fd; /* of the process whose threads are being listed */
	DIR *threads;
	u32 nr_tasks;
	/* Tasks of which something stayed unknown. */
	u32 without_namespaces;
	u32 without_cgroup;
	u32 without_parent;
};

/* Needs proc_dump_deinit() on failure too. */
struct error *proc_dump_init(struct proc_dump *dump);
void proc_dump_deinit(struct proc_dump *dump);

/* Begins a dump, by finding the processes. */
struct error *proc_dump_begin(struct proc_dump *dump);

/* Appends the next task's record to @out, or sets *@done. Parents come before their children. */
struct error *proc_dump_next(struct proc_dump *dump, struct buf *out, bool *done);

/* Appends a note on what stayed unknown, if anything did. */
void proc_dump_put_gaps(const struct proc_dump *dump, struct buf *out);

/*
 * In place of a dump: appends the record of the task with @tid at level 0, and points *@task at
 * it. That is NULL if /proc does not show the task under this id.
 */
struct error *proc_dump_one(struct proc_dump *dump, s32 tid, struct buf *out,
			    const struct nsd_task **task);

#endif
