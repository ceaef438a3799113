/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of perf's samples, and of the ids that it appends to its other records. */
#ifndef NSDUMP_IMPORT_PERF_DATA_SAMPLE_H
#define NSDUMP_IMPORT_PERF_DATA_SAMPLE_H

#include "import/perf_data/meta.h"

/* The cursors point into the record, and are empty for what the event does not sample. */
struct perf_sample {
	u64 ip;
	u64 period;
	u64 cgroup_id;
	u64 regs_abi;
	s32 pid, tid; /* -1 if not sampled */
	u32 cpu; /* likewise */
	struct cursor counters; /* each a value and an id, at a stride of counter_size */
	size_t counter_size;
	size_t counter_gap; /* between the value and the id */
	struct cursor chain;
	struct cursor calls; /* the branch stack, if it is a call stack */
	struct cursor regs;
	struct cursor stack;
};

/* The event that wrote a record of the kernel's; NULL for a sample of none that is known. */
const struct perf_event *perf_record_event(const struct perf_meta *meta,
					   const struct perf_record *rec);

/* False if the record has no time. */
bool perf_record_time(const struct perf_event *event, const struct perf_record *rec, u64 *time);

/* False if the sample is shorter than its event says. */
bool perf_sample_parse(const struct perf_event *event, struct cursor body,
		       struct perf_sample *sample);

#endif
