// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/cgroup_stat.h"

#include <string.h>

#include "base/hash.h"

_Static_assert(offsetof(struct nsd_cgroup_stat, memory_oom_kill) ==
		       offsetof(struct nsd_cgroup_stat, usage_usec) +
			       COUNTER_OOM_KILL * sizeof(u64),
	       "enum cgroup_counter does not follow the record");

u64 cgroup_id_hash(const char *id)
{
	return *id ? hash_bytes(id, strlen(id), 0) : 0;
}

u64 cgroup_stat_key(const struct nsd_cgroup_stat *stat)
{
	return stat->id_hash ?:
		       hash_bytes(&stat->ns_start_time, sizeof(stat->ns_start_time), stat->ns_inum);
}

/* How much of @count had been gained by @time, at an even rate. */
static u64 gained_by(const struct nsd_cgroup_stat *stat, u64 count, u64 time)
{
	u64 length = stat->until - stat->since;

	return (u64)(((unsigned __int128)count * (time - stat->since) + length / 2) / length);
}

void cgroup_stat_clip(struct nsd_cgroup_stat *stat, u64 since, u64 until)
{
	u64 from = min(max((u64)stat->since, since), until);
	u64 to = min(max((u64)stat->until, from), until);
	u64 *counters = cgroup_counters(stat);

	if (from == stat->since && to == stat->until)
		return;
	if (stat->until > until)
		stat->flags &= ~(NSD_CGROUP_LAST | NSD_CGROUP_MISSED);
	if (from == to) {
		memset(counters, 0, CGROUP_COUNTERS * sizeof(*counters));
		stat->flags &= ~NSD_CGROUP_MISSED;
	} else {
		for (int i = 0; i < COUNTER_MEMORY_LOW; i++)
			counters[i] = gained_by(stat, counters[i], to) -
				      gained_by(stat, counters[i], from);
		stat->flags |= NSD_CGROUP_PART;
	}
	stat->since = from;
	stat->until = to;
}
