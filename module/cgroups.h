/* SPDX-License-Identifier: GPL-2.0-only */
/* Which cgroup is a task's, as NSD_CGROUP_V1 describes it. All of this needs rcu_read_lock(). */
#ifndef NSD_CGROUPS_H
#define NSD_CGROUPS_H

#include <linux/cgroup.h>

#include "record.h"

#ifdef CONFIG_CGROUPS
/* In whichever hierarchy has the pids controller. */
static inline struct cgroup *nsd_pids_cgroup(const struct css_set *set)
{
#ifdef CONFIG_CGROUP_PIDS
	return READ_ONCE(set->subsys[pids_cgrp_id]->cgroup);
#else
	return set->dfl_cgrp;
#endif
}

static inline struct cgroup *nsd_task_cgroup(struct task_struct *task)
{
	const struct css_set *set = task_css_set(task);
	struct cgroup *pids;

	if (set->dfl_cgrp->level)
		return set->dfl_cgrp;
	pids = nsd_pids_cgroup(set);
	return pids->level ? pids : set->dfl_cgrp;
}

static inline u64 nsd_cgroup_id(struct cgroup *cgroup)
{
	return cgroup_id(cgroup) | (cgroup->root->hierarchy_id ? NSD_CGROUP_V1 : 0);
}
#else
#define nsd_task_cgroup(task) ((void)(task), NULL)
#define nsd_cgroup_id(cgroup) ((void)(cgroup), 0)
#endif

#endif
