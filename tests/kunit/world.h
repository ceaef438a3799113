/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Made-up namespaces and tasks, which nothing schedules, so that a test can hold any state still.
 * Everything here is freed when the test ends.
 */
#ifndef NSD_TEST_WORLD_H
#define NSD_TEST_WORLD_H

#include <kunit/test.h>

#include "feed.h"
#include "snapshot.h"

/* Its inode is 1000 + the number of namespaces made before it under the same root. */
struct pid_namespace *world_namespace(struct kunit *test, struct pid_namespace *parent);

/* The next ids in @ns and above it go to the new task. Each starts later than the last. */
struct task_struct *world_process(struct kunit *test, struct pid_namespace *ns,
				  struct task_struct *parent);
struct task_struct *world_thread(struct kunit *test, struct task_struct *leader);
void world_reap(struct task_struct *task);

struct nsd_scope *world_scope(struct kunit *test, struct pid_namespace *ns);
struct nsd_channel *world_channel(struct kunit *test, u32 size);
struct nsd_feed *world_feed(struct kunit *test, u32 size);

/* Something to read into. */
struct sink {
	struct iov_iter iter;
	struct kvec vector;
	size_t done;
};

static inline void sink_init(struct sink *sink, void *data, size_t size)
{
	sink->vector = (struct kvec){ data, size };
	sink->done = 0;
	iov_iter_kvec(&sink->iter, ITER_DEST, &sink->vector, 1, size);
}

static inline void *world_alloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

#endif
