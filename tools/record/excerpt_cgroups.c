// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/excerpt_cgroups.h"

#include <string.h>

#include "capture/cgroup_stat.h"

static bool take_stat(struct watched_cgroups *watched, const struct nsd_cgroup_stat *stat)
{
	u64 key = cgroup_stat_key(stat);
	struct nsd_cgroup_stat *last = table_get_ptr(&watched->last, key);

	if (stat->flags & NSD_CGROUP_LAST) {
		table_remove(&watched->last, key);
		free(last);
		return true;
	}
	last = last ?: malloc(sizeof(*last));
	if (!last || !table_put_ptr(&watched->last, key, last)) {
		free(last);
		return false;
	}
	*last = *stat;
	return true;
}

bool watched_cgroups_take(struct watched_cgroups *watched, const struct nsd_header *rec)
{
	if (cgroup_watches_end_at(rec))
		watched_cgroups_deinit(watched);
	else if (rec->id == NSD_CGROUP_ROUND)
		watched->round = *record_as(rec, nsd_cgroup_round);
	return rec->id != NSD_CGROUP_STAT || take_stat(watched, record_as(rec, nsd_cgroup_stat));
}

/* Those of a newer release were longer. */
static struct nsd_header header_of(u16 id, u16 size, u64 time)
{
	return (struct nsd_header){ .id = id, .fixed_size = size, .size = size, .timestamp = time };
}

void watched_cgroups_restate(const struct watched_cgroups *watched, u64 time,
			     void (*put)(void *context, const struct nsd_header *rec),
			     void *context)
{
	struct nsd_cgroup_round round = watched->round;

	round.header = header_of(NSD_CGROUP_ROUND, sizeof(round), time);
	round.since = round.until;
	if (round.period)
		put(context, &round.header);
	table_for_each(slot, &watched->last) {
		struct nsd_cgroup_stat stat = *(struct nsd_cgroup_stat *)slot->pointer;

		stat.header = header_of(NSD_CGROUP_STAT, sizeof(stat), time);
		stat.since = stat.until = max(stat.until, round.until);
		stat.flags &= NSD_CGROUP_INHERITED;
		memset(cgroup_counters(&stat), 0, CGROUP_COUNTERS * sizeof(u64));
		put(context, &stat.header);
	}
}

void watched_cgroups_deinit(struct watched_cgroups *watched)
{
	table_for_each(slot, &watched->last)
		free(slot->pointer);
	table_deinit(&watched->last);
	*watched = (struct watched_cgroups){ 0 };
}
