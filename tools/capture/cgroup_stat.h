/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The counters of an NSD_CGROUP_STAT as an array, whose they are, and their part in a window. */
#ifndef NSDUMP_CAPTURE_CGROUP_STAT_H
#define NSDUMP_CAPTURE_CGROUP_STAT_H

#include "capture/record.h"

/* In the order of the record's fields, and of the bits of its `known`. */
enum cgroup_counter {
	COUNTER_USAGE,
	COUNTER_THROTTLED,
	COUNTER_CPU_SOME,
	COUNTER_CPU_FULL,
	COUNTER_MEMORY_SOME,
	COUNTER_MEMORY_FULL,
	COUNTER_IO_SOME,
	COUNTER_IO_FULL,
	COUNTER_PERIODS, /* those before this are microseconds */
	COUNTER_THROTTLED_PERIODS,
	COUNTER_MEMORY_LOW, /* from here on they are events */
	COUNTER_MEMORY_HIGH,
	COUNTER_MEMORY_MAX,
	COUNTER_OOM,
	COUNTER_OOM_KILL,
	CGROUP_COUNTERS
};

static inline u64 *cgroup_counters(const struct nsd_cgroup_stat *stat)
{
	return (u64 *)((char *)stat + offsetof(struct nsd_cgroup_stat, usage_usec));
}

static inline bool cgroup_stat_knows(const struct nsd_cgroup_stat *stat,
				     enum cgroup_counter counter)
{
	return stat->known >> counter & 1;
}

/* Whether readings may be missing before this record, so that no container is still watched. */
static inline bool cgroup_watches_end_at(const struct nsd_header *rec)
{
	return rec->id == NSD_RESUME ||
	       (rec->id == NSD_LOST && record_as(rec, nsd_lost)->kind == NSD_LOST_BYTES);
}

static inline bool record_is_about_cgroups(const struct nsd_header *rec)
{
	return rec->id == NSD_CGROUP_STAT || rec->id == NSD_CGROUP_ROUND;
}

/* The `id_hash` of a container with this id, which may be empty. */
u64 cgroup_id_hash(const char *id);
/* Stands for the container that the record is about. */
u64 cgroup_stat_key(const struct nsd_cgroup_stat *stat);

/*
 * Leaves the part of a reading that lies from @since to @until, in proportion. Parts that follow
 * each other add up to the whole, but each has all the memory events: when in the reading those
 * happened is not known. A reading that lies outside is left without length or counts.
 */
void cgroup_stat_clip(struct nsd_cgroup_stat *stat, u64 since, u64 until);

#endif
