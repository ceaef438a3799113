/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The reader's end of a BPF ring buffer. libbpf's does not tell an empty ring from one whose next
 * entry is still being written, and a stream's horizon depends on that.
 */
#ifndef NSDUMP_LIVE_BPF_REPORT_RING_H
#define NSDUMP_LIVE_BPF_REPORT_RING_H

#include "base/util.h"

/* All zeros is harmless to report_ring_deinit(). */
struct report_ring {
	unsigned long *consumed;
	unsigned long *produced; /* the data begins a page later, and is mapped twice in a row */
	size_t size;
};

/* Maps a part of a BPF map. NULL with errno. */
void *map_share(int fd, size_t offset, size_t size, int protection);
/* From now on, no child inherits those. A library must not ask this: its caller may fork and go on. */
void map_keep_from_children(void);

/* False with errno. */
bool report_ring_init(struct report_ring *ring, int fd, size_t size);
void report_ring_deinit(struct report_ring *ring);

/* The oldest entry, which is valid until it is popped; NULL only if there is none. */
const void *report_ring_peek(const struct report_ring *ring);
void report_ring_pop(struct report_ring *ring);

#endif
