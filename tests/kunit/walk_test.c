// SPDX-License-Identifier: GPL-2.0-only
#include "walk.h"
#include "world.h"

#define NR_TASKS 150
#define DUMP_SIZE_MAX (256 << 10)

struct fixture {
	struct pid_namespace *root, *inner;
	struct task_struct *tasks[NR_TASKS + 1]; /* by tid */
	struct nsd_walk walk;
	void *dump;
	size_t size;
};

/* Tids 1 to NR_TASKS. Those from 2 on are @depth levels down, where 2 is pid 1. */
static struct fixture *start(struct kunit *test, int depth)
{
	struct fixture *fixture = world_alloc(test, sizeof(*fixture));
	int i;

	fixture->root = world_namespace(test, NULL);
	fixture->tasks[1] = world_process(test, fixture->root, NULL);
	fixture->inner = fixture->root;
	for (i = 0; i < depth; i++)
		fixture->inner = world_namespace(test, fixture->inner);
	for (i = 2; i <= NR_TASKS; i++)
		fixture->tasks[i] = world_process(test, fixture->inner, fixture->tasks[1]);
	fixture->dump = world_alloc(test, DUMP_SIZE_MAX);
	nsd_walk_init(&fixture->walk, world_scope(test, fixture->root),
		      world_channel(test, NSD_BUFFER_MIN));
	KUNIT_ASSERT_EQ(test, nsd_walk_start(&fixture->walk, NSD_DUMP_ASKED), 0);
	return fixture;
}

static size_t read_once(struct fixture *fixture, size_t size)
{
	struct sink sink;

	sink_init(&sink, fixture->dump + fixture->size, min(size, DUMP_SIZE_MAX - fixture->size));
	nsd_walk_read(&fixture->walk, &sink.iter, &sink.done);
	fixture->size += sink.done;
	return sink.done;
}

/* Reads to the end, and expects the tids from 1 to @last but for @gone to @gone_last, in order. */
static void expect_tids(struct kunit *test, struct fixture *fixture, size_t read_size, int last,
			int gone, int gone_last)
{
	const struct nsd_task *task = fixture->dump + sizeof(struct nsd_dump_start);
	const struct nsd_dump_end *end;
	int tid, count = 0;

	while (read_once(fixture, read_size))
		;
	for (tid = 1; tid <= last; tid++) {
		if (tid >= gone && tid <= gone_last)
			continue;
		KUNIT_ASSERT_EQ(test, task->header.id, NSD_TASK);
		KUNIT_ASSERT_EQ(test, task->tid, tid);
		task = (const void *)task + task->header.size;
		count++;
	}
	end = (const void *)task;
	KUNIT_EXPECT_TRUE(test, end->header.id == NSD_DUMP_END && end->nr_tasks == count);
	KUNIT_EXPECT_PTR_EQ(test, (void *)(end + 1), fixture->dump + fixture->size);
}

static void resumes_after_each_batch(struct kunit *test)
{
	struct fixture *fixture = start(test, 0);

	expect_tids(test, fixture, 100, NR_TASKS, 0, 0);
	KUNIT_EXPECT_EQ(test, fixture->walk.max_section_pids, NSD_WALK_BATCH);
}

static void resumes_at_the_task_that_did_not_fit(struct kunit *test)
{
	struct fixture *fixture = start(test, MAX_PID_NS_LEVEL);

	expect_tids(test, fixture, DUMP_SIZE_MAX, NR_TASKS, 0, 0);
	KUNIT_EXPECT_LT(test, fixture->walk.max_section_pids, NSD_WALK_BATCH);
}

static void goes_no_further_than_the_reader(struct kunit *test)
{
	struct fixture *fixture = start(test, 0);

	read_once(fixture, 1000);
	read_once(fixture, 1000);
	KUNIT_EXPECT_EQ(test, fixture->walk.cursor, NSD_WALK_BATCH + 1);
	KUNIT_EXPECT_EQ(test, nsd_walk_start(&fixture->walk, NSD_DUMP_HEAL), -EBUSY);
}

static void survives_the_end_of_the_task_at_the_cursor(struct kunit *test)
{
	struct fixture *fixture = start(test, 1);
	int cursor, tid;

	read_once(fixture, 1000);
	cursor = fixture->walk.cursor;
	for (tid = cursor; tid < cursor + 70; tid++)
		world_reap(fixture->tasks[tid]);
	world_process(test, fixture->root, fixture->tasks[1]);
	expect_tids(test, fixture, 1000, NR_TASKS + 1, cursor, cursor + 69);
}

/* As a process group's pid does, once its leader has gone. */
static void pids_without_tasks_count_towards_the_batch(struct kunit *test)
{
	struct fixture *fixture = start(test, 0);
	int tid;

	for (tid = 2; tid < NR_TASKS; tid++)
		hlist_del_rcu(&fixture->tasks[tid]->pid_links[PIDTYPE_PID]);
	expect_tids(test, fixture, DUMP_SIZE_MAX, NR_TASKS, 2, NR_TASKS - 1);
	KUNIT_EXPECT_EQ(test, fixture->walk.sections, DIV_ROUND_UP(NR_TASKS, NSD_WALK_BATCH));
}

static void only_threads_of_one_process_share_ids(struct kunit *test)
{
	struct fixture *fixture = start(test, 1);
	struct pid_namespace *other = world_namespace(test, fixture->root);
	struct task_struct *other_init = world_process(test, other, fixture->tasks[1]);
	const struct nsd_level *last;

	world_thread(test, fixture->tasks[2]);
	world_thread(test, other_init);
	world_thread(test, other_init);
	expect_tids(test, fixture, DUMP_SIZE_MAX, NR_TASKS + 4, 0, 0);
	last = fixture->dump + fixture->size - sizeof(struct nsd_dump_end) - sizeof(*last);
	KUNIT_EXPECT_TRUE(test, last->vtid == 3 && last->vpid == 1);
	KUNIT_EXPECT_EQ(test, last->ns_start_time, other_init->start_time);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(resumes_after_each_batch),
	KUNIT_CASE(resumes_at_the_task_that_did_not_fit),
	KUNIT_CASE(goes_no_further_than_the_reader),
	KUNIT_CASE(survives_the_end_of_the_task_at_the_cursor),
	KUNIT_CASE(pids_without_tasks_count_towards_the_batch),
	KUNIT_CASE(only_threads_of_one_process_share_ids),
	{},
};

static struct kunit_suite walk_suite = { .name = "nsd_walk", .test_cases = cases };
kunit_test_suite(walk_suite);
