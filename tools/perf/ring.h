/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffer that the kernel writes a perf event's records to. */
#ifndef NSDUMP_PERF_RING_H
#define NSDUMP_PERF_RING_H

#include <linux/perf_event.h>

#include "base/error.h"

/* Room for any record: its size has 16 bits. */
struct perf_scratch {
	u64 words[8192];
};

struct perf_ring {
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	const char *data;
	size_t size;
	u64 head;
	u64 tail;
};

/* Takes @size bytes, a power of two, or gives ENOMEM if that much may not be locked. */
struct error *perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

/* Between these two, perf_ring_next() gives the records that were there at the start. */
void perf_ring_begin(struct perf_ring *ring);
void perf_ring_end(struct perf_ring *ring);
/* NULL after the last. A record that wraps around is put together in @scratch. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring,
					       struct perf_scratch *scratch);

#endif
