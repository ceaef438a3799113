/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Narrows a live stream to --ns or to some processes: all about the tasks inside, the names and ids
 * of their ancestors, and nothing about any other task.
 */
#ifndef NSDUMP_RECORD_SCOPE_FILTER_H
#define NSDUMP_RECORD_SCOPE_FILTER_H

#include "live/hold.h"
#include "record/options.h"

/*
 * What @options choose is resolved at the end of the first dump. The holds of records that are left
 * out are ended in @hold, which may be NULL. Takes @inner over, also on failure.
 */
struct error *scope_filter_wrap(struct source *inner, const struct nsd_stream_start *start,
				const struct record_options *options, struct hold *hold,
				struct source **ret);

/* Chooses one more process, whose birth the filter has yet to read. */
void scope_filter_await(struct source *filter, s32 pid);

#endif
