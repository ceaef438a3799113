/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header of perf.data, in file and pipe mode, and the sections that it points at. */
#ifndef NSDUMP_IMPORT_PERF_DATA_HEADER_H
#define NSDUMP_IMPORT_PERF_DATA_HEADER_H

#include "base/input.h"
#include "import/perf_data/meta.h"

#define PERF_MAX_SECTION (64 << 20)

struct perf_header {
	u64 data_end; /* UINT64_MAX: the records go on to the end of the input */
	bool swapped;
	bool unfinished; /* perf never came back to complete the header */
	bool features_cut;
};

/*
 * Fills @header and @meta, and leaves *@in at the first record. File mode keeps its names and build
 * ids at its end, so if it comes through a pipe, *@in is replaced by a temporary copy.
 */
struct error *perf_header_read(struct input **in, struct perf_header *header,
			       struct perf_meta *meta);

#endif
