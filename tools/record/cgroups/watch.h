/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The containers whose cgroups are being read, each from its first reading to its last. */
#ifndef NSDUMP_RECORD_CGROUPS_WATCH_H
#define NSDUMP_RECORD_CGROUPS_WATCH_H

#include "base/table.h"
#include "base/vec.h"
#include "record/cgroups/counters.h"

struct cgroup_watches {
	struct cgroup_host host; /* the caller's to set up */
	u64 least_usec; /* a smaller gain waits for the next record */
	struct buf out; /* the records that were made, without timestamps */
	int fd; /* readable when a container may have ended */
	VEC(struct cgroup_watch *) all;

	/* Private. */
	int inotify;
	int most_fd; /* higher descriptors are left for reading */
	u64 nr_cpus;
	struct table by_key, by_inode, by_wd;
};

/* @watches starts as all zeros, but for the first two fields. False with errno on failure. */
bool cgroup_watches_init(struct cgroup_watches *watches);
void cgroup_watches_deinit(struct cgroup_watches *watches);

/* Begins to watch the container, if it has a cgroup of its own. It may be told of again. */
void cgroup_watches_add(struct cgroup_watches *watches, const struct container_lead *lead);
/* Takes the last readings of those that have just ended. */
void cgroup_watches_check_ends(struct cgroup_watches *watches);

/* Reads one of `all`, which stays as it is. */
void cgroup_watch_read(struct cgroup_watches *watches, struct cgroup_watch *watch);
/* Takes those out of `all` whose cgroups have gone. */
void cgroup_watches_sweep(struct cgroup_watches *watches);

#endif
