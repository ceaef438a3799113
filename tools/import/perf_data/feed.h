/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's records of a perf.data file, or of a folder of them, in time order. */
#ifndef NSDUMP_IMPORT_PERF_DATA_FEED_H
#define NSDUMP_IMPORT_PERF_DATA_FEED_H

#include "import/perf_data/convert.h"
#include "import/perf_data/header.h"
#include "import/perf_data/order.h"
#include "import/perf_data/reader.h"

#define PERF_MAX_PARTS 4096

struct perf_part {
	struct perf_reader reader;
	u64 time; /* of its last record */
};

/* Starts as all zeros, and needs perf_feed_deinit() on failure too. */
struct perf_feed {
	struct perf_header header;
	struct perf_meta meta;
	VEC(struct perf_part) parts;
	struct perf_order order;
	u64 first_time; /* the earliest other than 0, or 0 */
	u64 unknown; /* records of a newer kind */
	u32 unknown_type;
	bool has_aux; /* a hardware trace */
	bool drained;
};

/* As perf_data_open(). */
struct error *perf_feed_init(struct perf_feed *feed, struct input *in, const char *folder);
void perf_feed_deinit(struct perf_feed *feed);

/* rec->type is 0 at the end. Deferred call chains are shown to @convert as they are read. */
struct error *perf_feed_next(struct perf_feed *feed, struct perf_convert *convert,
			     struct perf_record *rec, u64 *time);

#endif
