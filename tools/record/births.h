/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Settles perf's own lifecycle events. Each exec becomes an NSD_MAP with NSD_MAP_EXEC. Without the
 * module, the events are also completed from /proc and passed on.
 */
#ifndef NSDUMP_RECORD_BIRTHS_H
#define NSDUMP_RECORD_BIRTHS_H

#include "capture/source.h"
#include "model/model.h"

/* Takes @inner over, also on failure. */
struct error *births_wrap(struct source *inner, const struct nsd_stream_start *start,
			  struct source **ret);

/* A model of a live stream that has begun with @start. */
struct error *live_model_create(const struct nsd_stream_start *start, struct model **ret);
/* model_apply() in bounded memory, for any record but a sample. */
struct error *live_model_apply(struct model *model, const struct nsd_header *rec);

#endif
