/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What watch.c and watch_add.c share. */
#ifndef NSDUMP_RECORD_CGROUPS_WATCH_INTERNAL_H
#define NSDUMP_RECORD_CGROUPS_WATCH_INTERNAL_H

#include "record/cgroups/watch.h"

struct cgroup_watch {
	struct cgroup_place places[HIERARCHIES];
	enum hierarchy first; /* in which it has its own cgroup */
	struct cgroup_totals totals;
	struct nsd_cgroup_stat next; /* its next record */
	u64 told_quota;
	u64 ended; /* when we saw that, or 0 */
	u32 ns_inum;
	s32 init; /* if not 0, the container ends with this process */
	int wd, pidfd; /* or -1 */
	bool gone;
};

static inline u64 watch_inode_key(const struct cgroup_watch *watch)
{
	return watch->places[watch->first].inode * HIERARCHIES + watch->first;
}

/* Makes the first record. What the cgroup gained over the totals counts, if it can be the run's. */
void watch_begin(struct cgroup_watches *watches, struct cgroup_watch *watch, u64 born);
/* Makes a record, however little has changed. */
void watch_flush(struct cgroup_watches *watches, struct cgroup_watch *watch);
/* Makes the last record, unless it has been made. */
void watch_finish(struct cgroup_watches *watches, struct cgroup_watch *watch);
/* The same without a reading, for a cgroup that has gone. */
void watch_put_missed(struct cgroup_watches *watches, struct cgroup_watch *watch);
/* Looks whether the container has ended, or runs again. */
void watch_check_end(struct cgroup_watches *watches, struct cgroup_watch *watch);

/* Takes it out of the tables. The next sweep frees it. */
void watch_drop(struct cgroup_watches *watches, struct cgroup_watch *watch);
void watch_free(struct cgroup_watch *watch);

#endif
