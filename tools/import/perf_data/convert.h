/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the kernel's records of a perf.data file into ours. */
#ifndef NSDUMP_IMPORT_PERF_DATA_CONVERT_H
#define NSDUMP_IMPORT_PERF_DATA_CONVERT_H

#include "import/perf_data/meta.h"
#include "import/perf_tasks.h"

/* What the user is told at the end. */
struct perf_tally {
	u64 malformed; /* records shorter than their kind */
	u64 stray; /* samples of an event that the file does not describe */
	u64 map_timeouts;
	u64 lost_in_rings;
	u64 lost_in_summary; /* perf's own count at its end, which covers those in the rings */
};

/* Set the first two fields and tasks.out, and zero the rest. Want of memory sets out->failed. */
struct perf_convert {
	const struct perf_meta *meta;
	struct buf *out;
	struct tasks tasks;
	struct table counters; /* sample id -> its last value */
	struct perf_chains chains;
	struct perf_tally tally;
};

/* Records come in time order. */
void perf_convert_record(struct perf_convert *convert, const struct perf_record *rec, u64 time);
void perf_convert_deinit(struct perf_convert *convert);

#endif
