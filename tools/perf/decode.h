/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns what the kernel wrote for the events of perf_events.c into our records. For sampler.c. */
#ifndef NSDUMP_PERF_DECODE_H
#define NSDUMP_PERF_DECODE_H

#include <linux/perf_event.h>

#include "capture/record.h"

/* One for each ring. */
struct perf_decoder {
	const struct perf_event_attr *attr;
	int cpu;
	bool lifecycle; /* give births, execs, renames and exits too */
	bool was_idle; /* at the last sample */
	bool throttled; /* the kernel has paused the event of a busy CPU at least once */
	u64 paused_at; /* 0 unless the kernel has paused the event */
	u64 samples;
	u64 lost; /* for want of room in the ring, as reported so far */
	u64 lost_since; /* the last time that happened */
	u64 last_time;
};

/* Appends records to @out. */
void perf_decode(struct perf_decoder *decoder, const struct perf_event_header *rec,
		 struct buf *out);
void perf_decode_loss(struct perf_decoder *decoder, u64 count, u64 time, struct buf *out);
/* Counts what the event missed while it did not run, from @since to @time. */
void perf_decode_gap(const struct perf_decoder *decoder, u64 since, u64 time, struct buf *out);
/* Accounts for the pause that the event is in, if any. */
void perf_decode_end_pause(struct perf_decoder *decoder, u64 time, struct buf *out);

#endif
