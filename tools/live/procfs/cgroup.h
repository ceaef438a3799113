/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the cgroup path that /proc shows to the id that the kernel uses: its folder's inode. */
#ifndef NSDUMP_LIVE_PROCFS_CGROUP_H
#define NSDUMP_LIVE_PROCFS_CGROUP_H

#include "base/buf.h"

struct proc_cgroups {
	int mount; /* of the v2 hierarchy, or -1 */
	struct buf root; /* the cgroup at that mount, as /proc spells it; empty for "/" */
	struct buf last_path;
	u64 last_id;
};

void proc_cgroups_init(struct proc_cgroups *cgroups);
void proc_cgroups_deinit(struct proc_cgroups *cgroups);

/*
 * From the text of a task's "cgroup" file, which this changes. False if the task is in a v2 cgroup
 * whose id cannot be found; *@id is 0 then, and where there is no v2 hierarchy.
 */
bool proc_cgroups_find(struct proc_cgroups *cgroups, char *text, u64 *id);

#endif
