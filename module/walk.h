/* SPDX-License-Identifier: GPL-2.0-only */
/* Dumps: a walk over every task in a scope, which goes only as fast as it is read. */
#ifndef NSD_WALK_H
#define NSD_WALK_H

#include "channel.h"
#include "snapshot.h"

#define NSD_WALK_BATCH 64 /* pids in one RCU section */
#define NSD_REFRESH_SIZE_MAX (sizeof(struct nsd_refresh) + NSD_TASK_SIZE_MAX)

/* The caller lets one call run at a time. Nothing is held between calls. */
struct nsd_walk {
	const struct nsd_scope *scope;
	struct nsd_channel *channel;
	bool running; /* NSD_DUMP_END is still to be written */
	unsigned long cursor; /* every lower pid is done */
	u32 dump_id;
	u32 nr_tasks;
	u64 total_tasks;
	u64 sections;
	u64 max_section_pids;
	u64 max_section_ns;
};

void nsd_walk_init(struct nsd_walk *walk, const struct nsd_scope *scope,
		   struct nsd_channel *channel);

/* -EBUSY until the previous dump has been read. */
int nsd_walk_start(struct nsd_walk *walk, enum nsd_dump_reason reason);

/* As nsd_channel_read(), but 0 is the end of the dump. -EINTR if the caller is being killed. */
int nsd_walk_read(struct nsd_walk *walk, struct iov_iter *to, size_t *done);

void nsd_walk_get_stats(const struct nsd_walk *walk, struct nsd_stats *stats);

/* Writes the record about one task. @refresh has room for NSD_REFRESH_SIZE_MAX bytes. */
void nsd_walk_one(const struct nsd_scope *scope, pid_t tid, struct nsd_refresh *refresh);

#endif
