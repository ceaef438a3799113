/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a perf.data file says about itself: in its header or, in a pipe, in records. */
#ifndef NSDUMP_IMPORT_PERF_DATA_META_H
#define NSDUMP_IMPORT_PERF_DATA_META_H

#include "base/error.h"
#include "base/intern.h"
#include "import/perf_data/format.h"

#define PERF_MAX_IDS (1 << 22)
#define PERF_MAX_GROUP 256 /* counters in one sample */
#define PERF_MAX_BUILD_IDS (1 << 20)

/* All zeros is an empty one. */
struct perf_meta {
	VEC(struct perf_event) events;
	struct table by_id; /* sample id -> index + 1 */
	struct intern paths;
	VEC(struct perf_build_id) build_ids; /* by the number of the path */
	struct perf_host host;
	s64 realtime_offset;
	bool has_realtime;
	bool counts_only; /* written by perf stat record */
	bool in_folder; /* the records go on in files beside this one */
};

void perf_meta_deinit(struct perf_meta *meta);

/* @attr is a struct perf_event_attr of any size, and @ids the sample ids that stand for it. */
struct error *perf_meta_add_event(struct perf_meta *meta, struct cursor attr, struct cursor ids);

bool perf_meta_wants_feature(u64 feature);
/* A damaged feature is used as far as it goes. */
struct error *perf_meta_add_feature(struct perf_meta *meta, u64 feature, struct cursor data);

/* Takes what it can from one of perf's own records. */
struct error *perf_meta_add_record(struct perf_meta *meta, const struct perf_record *rec);

/* NULL for an id that the file does not explain. */
const struct perf_event *perf_meta_event(const struct perf_meta *meta, u64 id);
/* The event that wrote a record of the kernel's; NULL for a sample of none that is known. */
const struct perf_event *perf_meta_event_of(const struct perf_meta *meta,
					    const struct perf_record *rec);
const struct perf_build_id *perf_meta_build_id(const struct perf_meta *meta, const char *path);

/* The file's name for the event, else perf's usual one, else its numbers, written to @scratch. */
const char *perf_event_name(const struct perf_event *event, char *scratch, size_t size);

#endif
