/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a sampled user stack that perf's own copy leaves out. See NSD_IOC_STACKS. */
#ifndef NSD_STACKS_H
#define NSD_STACKS_H

#include "feed.h"
#include "snapshot.h"

struct nsd_stacks;

/* For the perf events of the current process. Returns an ERR_PTR() on failure. */
struct nsd_stacks *nsd_stacks_create(const struct nsd_scope *scope, struct nsd_feed *feed);
/* Once this returns, nothing writes to the feed. */
void nsd_stacks_destroy(struct nsd_stacks *stacks);

/* How often the kernel skipped the probe. */
u64 nsd_stacks_missed(const struct nsd_stacks *stacks);

#endif
