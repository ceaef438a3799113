/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_LIVE_STREAM_START_H
#define NSDUMP_LIVE_STREAM_START_H

#include "capture/record.h"

/*
 * Appends the start record of a live stream. @start has the source, clocks, flags and namespace;
 * this adds what describes the machine. NULL without memory.
 */
const struct nsd_header *stream_start_put(struct buf *buf, struct nsd_stream_start start,
					  u64 timestamp);

#endif
