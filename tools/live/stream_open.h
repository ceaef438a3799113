/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The whole streams that live_open() makes of a source. @note follows the start, unless empty. */
#ifndef NSDUMP_LIVE_STREAM_OPEN_H
#define NSDUMP_LIVE_STREAM_OPEN_H

#include "live/live.h"

/* One statedump. With `follow`, another now and then until it is stopped, and one at the end. */
struct error *snapshot_open(const struct live_source *from, const struct live_options *options,
			    const char *note, struct source **ret);

/*
 * A statedump, and lifecycle events until it is stopped. Every loss of events is followed by
 * another statedump, at the latest before the stream ends.
 */
struct error *follow_open(const struct live_source *from, const struct live_options *options,
			  const char *note, struct source **ret);

#endif
