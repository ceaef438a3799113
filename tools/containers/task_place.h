/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running task's cgroup and host name, from the kernel's own file systems, which never hang. */
#ifndef NSDUMP_CONTAINERS_TASK_PLACE_H
#define NSDUMP_CONTAINERS_TASK_PLACE_H

#include <limits.h>
#include <sys/utsname.h>

#include <nsstatedump/records.h>

#include "base/cgroup_mount.h"
#include "containers/cgroup_path.h"

struct place_reader {
	struct utsname own;
	u64 own_uts_ns; /* 0 if not known */
	bool has_v1;

	/* Private. */
	struct cgroup_mount v2, pids, wider_v2, wider_pids;
	struct buf text;
};

void place_reader_init(struct place_reader *reader);
void place_reader_deinit(struct place_reader *reader);

/*
 * These give false if the task or its cgroup is gone, or may not be looked at. The path is as /proc
 * spells it; or as the host does, for a cgroup that our mount does not show.
 */
bool place_cgroup_path(struct place_reader *reader, const struct nsd_task *task,
		       char path[PATH_MAX]);
/* Needs CAP_DAC_READ_SEARCH. */
bool place_cgroup_exists(struct place_reader *reader, u64 id);
bool place_host_name(const struct nsd_task *task, struct utsname *names);
/* By any of its cgroups, those of version 1 too. Leaves *@container empty if there is none. */
bool place_any_container(struct place_reader *reader, s32 tid, struct container_id *container);

#endif
