/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes behind NSD_IOC_HOLD: they report new mappings and programs, and hold their files. */
#ifndef NSD_MAPPINGS_H
#define NSD_MAPPINGS_H

#include "feed.h"
#include "holds.h"
#include "snapshot.h"

struct nsd_mappings;

bool nsd_mappings_available(void);

/* @args has been checked, and has its defaults. Returns an ERR_PTR() on failure. */
struct nsd_mappings *nsd_mappings_create(const struct nsd_scope *scope, struct nsd_feed *feed,
					 const struct nsd_hold_args *args);
/* Once this returns, nothing is held and nothing writes to the feed. */
void nsd_mappings_destroy(struct nsd_mappings *mappings);

struct nsd_holds *nsd_mappings_borrow_holds(struct nsd_mappings *mappings);
void nsd_mappings_get_stats(struct nsd_mappings *mappings, struct nsd_stats *stats);

#endif
