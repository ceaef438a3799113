/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Puts perf's records in time order. perf writes one CPU's buffer after another, so a file is a
 * series of sorted runs, and this merges them. Records of equal time keep the file's order.
 */
#ifndef NSDUMP_IMPORT_PERF_DATA_ORDER_H
#define NSDUMP_IMPORT_PERF_DATA_ORDER_H

#include "base/heap.h"
#include "import/perf_data/format.h"

/* With more than this waiting, the earliest go out even though an earlier one may follow. */
#define PERF_ORDER_MAX_BYTES ((size_t)256 << 20)

struct sorted_run;

/* All zeros is an empty one. */
struct perf_order {
	struct heap heap; /* the closed runs, earliest first */
	struct sorted_run *open;
	struct sorted_run *spare; /* a list, for reuse */
	size_t nr_spare;
	size_t bytes; /* that the open and closed runs take */
	u64 nr_runs;
	u64 latest; /* of all records */
	u64 latest_before_round;
	u64 safe; /* no record earlier than this will come */
};

/* Copies the record. These give false when memory runs out. */
MUST_CHECK bool perf_order_add(struct perf_order *order, const struct perf_record *rec, u64 time);
/* perf has emptied every buffer once more. */
MUST_CHECK bool perf_order_end_round(struct perf_order *order);
/* Nothing more will be added. */
MUST_CHECK bool perf_order_end(struct perf_order *order);

/* The earliest record if it may go, valid until the next call of any of these. */
bool perf_order_pop(struct perf_order *order, struct perf_record *rec, u64 *time);

void perf_order_deinit(struct perf_order *order);

#endif
