/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A container that sleeps has no cgroup records, so an excerpt opens by saying which are watched. */
#ifndef NSDUMP_RECORD_EXCERPT_CGROUPS_H
#define NSDUMP_RECORD_EXCERPT_CGROUPS_H

#include "base/table.h"
#include "capture/record.h"

/* All zeros is a new one. */
struct watched_cgroups {
	struct table last; /* by cgroup_stat_key(), each one's last record */
	struct nsd_cgroup_round round; /* the last; its period is 0 if there is none */
};

/* Takes any record. False without memory. */
bool watched_cgroups_take(struct watched_cgroups *watched, const struct nsd_header *rec);
/* Puts the last round, and a reading without length for each container, all stamped @time. */
void watched_cgroups_restate(const struct watched_cgroups *watched, u64 time,
			     void (*put)(void *context, const struct nsd_header *rec),
			     void *context);
void watched_cgroups_deinit(struct watched_cgroups *watched);

#endif
