// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

struct error *perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	size_t page_size = (size_t)getpagesize();
	void *map = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED && errno == EPERM)
		return error_new(ENOMEM, "cannot lock memory for samples; raise 'ulimit -l' or "
					 "kernel.perf_event_mlock_kb");
	if (map == MAP_FAILED)
		return error_errno("cannot map a buffer for samples");
	*ring = (struct perf_ring){ .page = map, .data = (char *)map + page_size, .size = size };
	return NULL;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	ring->page = NULL;
}

void perf_ring_begin(struct perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

void perf_ring_end(struct perf_ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring, struct perf_scratch *scratch)
{
	size_t at = ring->tail & (ring->size - 1), room = ring->size - at;
	const struct perf_event_header *rec = (const void *)(ring->data + at);

	if (ring->tail == ring->head)
		return NULL;
	ring->tail += rec->size;
	if (rec->size <= room)
		return rec;
	memcpy(scratch, rec, room);
	memcpy((char *)scratch + room, ring->data, rec->size - room);
	return (const void *)scratch;
}
