/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sampler makes of one ring's records: which it passes on, and what it counts as lost. */
#ifndef NSDUMP_PERF_RING_DECODER_H
#define NSDUMP_PERF_RING_DECODER_H

#include "perf/decode.h"

/* One for each ring. */
struct perf_decoder {
	const struct perf_event_attr *attr;
	struct perf_event event; /* the same, as decode.h takes it */
	struct perf_chains chains;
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

struct perf_event perf_event_of(const struct perf_event_attr *attr);

/* Appends records to @out. */
void perf_decode(struct perf_decoder *decoder, const struct perf_event_header *rec,
		 struct buf *out);
void perf_decode_loss(struct perf_decoder *decoder, u64 count, u64 time, struct buf *out);
/* Counts what the event missed while it did not run, from @since to @time. */
void perf_decode_gap(const struct perf_decoder *decoder, u64 since, u64 time, struct buf *out);
/* Accounts for the pause that the event is in, if any. */
void perf_decode_end_pause(struct perf_decoder *decoder, u64 time, struct buf *out);

#endif
