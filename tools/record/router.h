/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides what becomes of each record that the intake gives, and keeps count. */
#ifndef NSDUMP_RECORD_ROUTER_H
#define NSDUMP_RECORD_ROUTER_H

#include "record/kernel.h"
#include "record/spaces.h"

struct router {
	struct store *store;
	struct spaces spaces;
	struct kernel kernel;
	bool has_mappings;
	struct table seen_tasks; /* tid -> the start time, plus 1, of the last task to have it */
	u64 dumps;
	u64 samples;
	u64 tasks;
	u64 lost_samples;
	u64 lost_events;
};

/* @router starts as all zeros. Deinit it once no job is left. */
void router_init(struct router *router, struct store *store, bool has_mappings);
void router_deinit(struct router *router);

struct error *router_add(struct router *router, const struct nsd_header *rec);

/* To be called a few times a second, and about once a second with @thorough. */
void router_poll(struct router *router, bool thorough);
/* After the last record: submits the last jobs. */
void router_finish(struct router *router);

#endif
