// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/bpf/report_ring.h"

#include <sys/mman.h>
#include <time.h>

#include <linux/bpf.h>

#define SPINS 1000
#define NAP (50 * NSEC_PER_USEC)

static bool is_kept_from_children;

void map_keep_from_children(void)
{
	is_kept_from_children = true;
}

void *map_share(int fd, size_t offset, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, (off_t)offset);

	if (memory == MAP_FAILED)
		return NULL;
	if (is_kept_from_children)
		madvise(memory, size, MADV_DONTFORK);
	return memory;
}

bool report_ring_init(struct report_ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();

	ring->size = size;
	ring->consumed = map_share(fd, 0, page, PROT_READ | PROT_WRITE);
	ring->produced = ring->consumed ? map_share(fd, page, page + 2 * size, PROT_READ) : NULL;
	return ring->produced;
}

void report_ring_deinit(struct report_ring *ring)
{
	size_t page = (size_t)getpagesize();

	if (ring->consumed)
		munmap(ring->consumed, page);
	if (ring->produced)
		munmap(ring->produced, page + 2 * ring->size);
}

/* An entry begins with its length. */
static const u32 *oldest(const struct report_ring *ring)
{
	const char *data = (const char *)ring->produced + getpagesize();

	return (const void *)(data + (*ring->consumed & (ring->size - 1)));
}

const void *report_ring_peek(const struct report_ring *ring)
{
	const u32 *length = oldest(ring);

	if (*ring->consumed == __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE))
		return NULL;
	/* Its writer is only copying it, but we may have taken that writer's CPU. */
	for (int i = 0; __atomic_load_n(length, __ATOMIC_ACQUIRE) & BPF_RINGBUF_BUSY_BIT; i++)
		if (i >= SPINS)
			nanosleep(&(struct timespec){ .tv_nsec = NAP }, NULL);
	return (const char *)length + BPF_RINGBUF_HDR_SZ;
}

void report_ring_pop(struct report_ring *ring)
{
	unsigned long size = ALIGN_UP(*oldest(ring) + (unsigned long)BPF_RINGBUF_HDR_SZ, 8);

	__atomic_store_n(ring->consumed, *ring->consumed + size, __ATOMIC_RELEASE);
}
