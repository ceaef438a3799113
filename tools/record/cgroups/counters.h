/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a container's counters from its cgroups' files, and tells what they have gained. */
#ifndef NSDUMP_RECORD_CGROUPS_COUNTERS_H
#define NSDUMP_RECORD_CGROUPS_COUNTERS_H

#include "capture/cgroup_stat.h"
#include "record/cgroups/locate.h"

/* Limits further above a container than this are not seen. */
#define LIMIT_LEVELS 16

/* The kernel counts throttling in the cgroup that has the limit, and not in those below it. */
struct cpu_limit {
	u64 quota_usec; /* or 0 */
	u64 period_usec;
	u64 throttled_usec, nr_periods, nr_throttled;
	bool known;
};

/* As last read. With all zeros, the next reading only finds where the counters stand. */
struct cgroup_totals {
	u64 values[CGROUP_COUNTERS];
	u32 known;
	bool idle; /* they had gained nothing, and no limit is inherited */
	struct cpu_limit
		limits[LIMIT_LEVELS]; /* the container's inner cgroup, its own, and on up */
};

/* Those of a cgroup that has just been made. */
void cgroup_totals_of_new(struct cgroup_totals *totals);

/*
 * Adds what the counters have gained to @gain, and sets its `known` and its limit. False if a
 * cgroup has gone, so that something is missing.
 */
bool cgroup_read(const struct cgroup_host *host, const struct cgroup_place places[HIERARCHIES],
		 struct cgroup_totals *totals, struct nsd_cgroup_stat *gain);

/* Whether the cgroup of version 2 at @dir, or one below it, has a process. */
bool cgroup_is_populated(int dir);

#endif
