/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns what the kernel wrote for the events of perf_events.c into our records. For sampler.c. */
#ifndef NSDUMP_COLLECT_PERF_DECODE_H
#define NSDUMP_COLLECT_PERF_DECODE_H

#include <linux/perf_event.h>

#include "capture/record.h"

/* One for each ring. */
struct perf_decoder {
	const struct perf_event_attr *attr;
	int cpu;
	bool lifecycle; /* give births, renames and exits too */
	bool throttled; /* the kernel has paused the event at least once */
	u64 lost; /* reported so far */
	u64 last_time;
};

/* Appends one record to @out, or none. */
void perf_decode(struct perf_decoder *decoder, const struct perf_event_header *rec,
		 struct buf *out);
void perf_decode_loss(struct perf_decoder *decoder, u64 count, u64 time, struct buf *out);

#endif
