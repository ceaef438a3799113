/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Without the module: makes lifecycle events of perf's, with what /proc and the model can add. */
#ifndef NSDUMP_RECORD_BIRTHS_H
#define NSDUMP_RECORD_BIRTHS_H

#include "collect/proc_dump.h"
#include "model/model.h"

struct births {
	struct proc_dump proc;
	struct buf found;
	struct buf event;
};

/* @births starts as all zeros, and needs births_deinit() on failure too. */
struct error *births_init(struct births *births);
void births_deinit(struct births *births);

/* Replaces *@rec, an event of the sampler's, by one that is valid until the next call. */
struct error *births_complete(struct births *births, const struct model *model,
			      const struct nsd_header **rec);

#endif
