/* SPDX-License-Identifier: GPL-2.0-only */
/* Lifecycle events. Each follower has probes of its own, so there is no cost without one. */
#ifndef NSD_FOLLOW_H
#define NSD_FOLLOW_H

#include "ending.h"
#include "feed.h"
#include "snapshot.h"

struct nsd_follower {
	const struct nsd_scope *scope;
	struct nsd_feed *feed;
	struct nsd_dying *dying;
};

/* Once this returns, whatever a walk misses comes as an event. */
int nsd_follower_start(struct nsd_follower *follower, const struct nsd_scope *scope,
		       struct nsd_feed *feed);
/* Once this returns, nothing writes to the feed. */
void nsd_follower_stop(struct nsd_follower *follower);

#endif
