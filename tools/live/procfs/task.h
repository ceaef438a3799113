/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one task's folder in /proc says about it. */
#ifndef NSDUMP_LIVE_PROCFS_TASK_H
#define NSDUMP_LIVE_PROCFS_TASK_H

#include <nsstatedump/records.h>

#include "base/cgroup_mount.h"
#include "base/table.h"

struct proc_reader {
	struct buf text;
	struct cgroup_mount cgroups; /* the v2 hierarchy */
	struct cgroup_mount pids_cgroups; /* the v1 hierarchy that has that controller */
	struct buf last_cgroup;
	u64 last_cgroup_id;
	bool last_lacks_cgroup;
	struct table time_offsets; /* time namespace -> its monotonic offset, unless that is 0 */
	u64 tick; /* nanoseconds */
	u64 suspended; /* the boot clock's lead over the monotonic one, rounded up to a tick */
};

/* The ids are those of /proc's PID namespace and below, which need not be the reader's. */
struct proc_task {
	struct nsd_task fields; /* but for ids, levels and what concerns other tasks */
	s32 tids[NSD_MAX_LEVELS];
	s32 pids[NSD_MAX_LEVELS];
	s32 ppid;
	u32 nr_ids;
	u32 nr_threads;
	bool lacks_namespaces;
	bool lacks_cgroup;
};

void proc_reader_init(struct proc_reader *reader, const struct nsd_clocks *clocks);
void proc_reader_deinit(struct proc_reader *reader);
/* Drops what it has cached: cgroup paths and namespace inodes are reused. */
void proc_reader_forget(struct proc_reader *reader);

/* Ids, name, state, start and uid. Gives 0 or an errno value, ESRCH for a task that is gone. */
int proc_task_read(struct proc_reader *reader, int dirfd, struct proc_task *task);
/* Adds the cgroup and all namespaces but the PID namespace. @process is its process's folder. */
void proc_task_read_more(struct proc_reader *reader, int dirfd, int process,
			 struct proc_task *task);

#endif
