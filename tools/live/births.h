/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * For a live source without lifecycle events, whose stream has been merged with perf's: completes
 * perf's events, which have only ids at level 0, by querying the source.
 */
#ifndef NSDUMP_LIVE_BIRTHS_H
#define NSDUMP_LIVE_BIRTHS_H

#include "capture/source.h"
#include "model/model.h"

/* Takes @inner over, also on failure. */
struct error *births_wrap(struct source *inner, const struct nsd_stream_start *start,
			  struct source **ret);

/* A model of a live stream that has begun with @start. */
struct error *live_model_create(const struct nsd_stream_start *start, struct model **ret);
/* model_apply() in bounded memory, for any record but a sample. */
struct error *live_model_apply(struct model *model, const struct nsd_header *rec);
bool live_model_will_prune(const struct model *model, const struct nsd_header *rec);

#endif
