// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "world.h"

/* NULL if the task is not shown. The record is written over @fill. */
static struct nsd_task *snap_over(struct kunit *test, struct pid_namespace *from,
				  struct task_struct *task, u8 fill)
{
	struct nsd_task *record = world_alloc(test, NSD_TASK_SIZE_MAX);
	struct nsd_scope *scope = world_scope(test, from);
	struct nsd_snapshot_cache cache = {};
	struct nsd_snapshot snapshot;
	bool shown;

	memset(record, fill, NSD_TASK_SIZE_MAX);
	rcu_read_lock();
	shown = nsd_snapshot_take(&snapshot, scope, task) &&
		nsd_snapshot_write_other(&snapshot, record, 1, &cache);
	rcu_read_unlock();
	return shown ? record : NULL;
}

static struct nsd_task *snap(struct kunit *test, struct pid_namespace *from,
			     struct task_struct *task)
{
	struct nsd_task *record = snap_over(test, from, task, 0xaa);

	KUNIT_ASSERT_NOT_NULL(test, record);
	return record;
}

static const struct nsd_level *levels_in(const struct nsd_task *record)
{
	return (const void *)record + record->levels.offset;
}

/* Namespaces nested as deep as they go. The pid 1 of each is the child of the last one's. */
struct chain {
	struct pid_namespace *ns[NSD_MAX_LEVELS];
	struct task_struct *init[NSD_MAX_LEVELS];
};

static struct chain *make_chain(struct kunit *test, int levels)
{
	struct chain *chain = world_alloc(test, sizeof(*chain));
	int i;

	for (i = 0; i < levels; i++) {
		chain->ns[i] = world_namespace(test, i ? chain->ns[i - 1] : NULL);
		chain->init[i] = world_process(test, chain->ns[i], i ? chain->init[i - 1] : NULL);
	}
	return chain;
}

/* The pid 1 of level @depth has the id depth - level + 1 at each level, and its parent one less. */
static void expect_init(struct kunit *test, const struct chain *chain, int base, int depth)
{
	const struct nsd_task *record = snap(test, chain->ns[base], chain->init[depth]);
	const struct nsd_level *level = levels_in(record);
	int i;

	KUNIT_ASSERT_EQ(test, record->nr_levels, depth - base + 1);
	KUNIT_EXPECT_EQ(test, record->tid, depth - base + 1);
	KUNIT_EXPECT_EQ(test, record->pid_ns, 1000 + depth);
	for (i = base; i <= depth; i++, level++) {
		KUNIT_EXPECT_EQ(test, level->level, i - base);
		KUNIT_EXPECT_EQ(test, level->vtid, depth - i + 1);
		KUNIT_EXPECT_EQ(test, level->vpid, depth - i + 1);
		KUNIT_EXPECT_EQ(test, level->vppid, depth - i);
		KUNIT_EXPECT_EQ(test, level->ns_inum, 1000 + i);
		KUNIT_EXPECT_EQ(test, level->parent_ns_inum, i == base ? 0 : 999 + i);
		KUNIT_EXPECT_EQ(test, level->ns_start_time, i + 1);
	}
}

static void ids_at_every_depth(struct kunit *test)
{
	struct chain *chain = make_chain(test, NSD_MAX_LEVELS);
	int depth;

	for (depth = 0; depth < NSD_MAX_LEVELS; depth++)
		expect_init(test, chain, 0, depth);
}

static void every_scope_numbers_from_its_own_level(struct kunit *test)
{
	struct chain *chain = make_chain(test, NSD_MAX_LEVELS);
	int base;

	for (base = 0; base < NSD_MAX_LEVELS; base++)
		expect_init(test, chain, base, NSD_MAX_LEVELS - 1);
}

static void scope_hides_ancestors_and_siblings(struct kunit *test)
{
	struct chain *chain = make_chain(test, 3);
	struct pid_namespace *sibling = world_namespace(test, chain->ns[0]);
	struct task_struct *stranger = world_process(test, sibling, chain->init[0]);

	KUNIT_EXPECT_NULL(test, snap_over(test, chain->ns[1], chain->init[0], 0));
	KUNIT_EXPECT_NULL(test, snap_over(test, chain->ns[1], stranger, 0));
	KUNIT_EXPECT_NULL(test, snap_over(test, sibling, chain->init[2], 0));
	KUNIT_EXPECT_EQ(test, snap(test, chain->ns[1], chain->init[1])->ppid_start_time, 0);
}

static void namespace_for_children_is_not_the_tasks_own(struct kunit *test)
{
	struct nsproxy *nsproxy = world_alloc(test, sizeof(*nsproxy));
	struct chain *chain = make_chain(test, 2);
	struct nsd_task *record;

	nsproxy->pid_ns_for_children = chain->ns[1];
	chain->init[0]->nsproxy = nsproxy;
	record = snap(test, chain->ns[0], chain->init[0]);
	KUNIT_EXPECT_EQ(test, record->nr_levels, 1);
	KUNIT_EXPECT_EQ(test, record->pid_ns, 1000);
}

static void parent_is_a_process_even_if_a_thread_forked(struct kunit *test)
{
	struct chain *chain = make_chain(test, 2);
	struct task_struct *thread = world_thread(test, chain->init[1]);
	struct task_struct *child = world_process(test, chain->ns[1], thread);
	struct nsd_task *record = snap(test, chain->ns[0], thread);

	KUNIT_EXPECT_TRUE(test, record->tid == 3 && record->pid == 2 && record->ppid == 1);
	KUNIT_EXPECT_TRUE(test, levels_in(record)[1].vtid == 2 && levels_in(record)[1].vpid == 1);
	KUNIT_EXPECT_EQ(test, record->pid_start_time, chain->init[1]->start_time);

	record = snap(test, chain->ns[0], child);
	KUNIT_EXPECT_TRUE(test, record->ppid == 2 && levels_in(record)[1].vppid == 1);
	KUNIT_EXPECT_EQ(test, record->ppid_start_time, chain->init[1]->start_time);
}

static void visitor_has_no_parent_inside(struct kunit *test)
{
	struct chain *chain = make_chain(test, 2);
	struct task_struct *visitor = world_process(test, chain->ns[1], chain->init[0]);
	const struct nsd_level *levels = levels_in(snap(test, chain->ns[0], visitor));

	KUNIT_EXPECT_EQ(test, levels[0].vppid, 1);
	KUNIT_EXPECT_TRUE(test, levels[1].vpid == 2 && levels[1].vppid == 0);
}

/* An event waits for the channel between the two steps, and gets its time only then. */
static void parent_is_that_of_the_moment_of_writing(struct kunit *test)
{
	struct nsd_task *record = world_alloc(test, NSD_TASK_SIZE_MAX);
	struct chain *chain = make_chain(test, 1);
	struct task_struct *parent = world_process(test, chain->ns[0], chain->init[0]);
	struct task_struct *orphan = world_process(test, chain->ns[0], parent);
	struct nsd_scope *scope = world_scope(test, chain->ns[0]);
	struct nsd_snapshot snapshot;

	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, scope, orphan)) {
		rcu_assign_pointer(orphan->real_parent, chain->init[0]);
		nsd_snapshot_write(&snapshot, record, 1, NULL);
	}
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, record->ppid, 1);
	KUNIT_EXPECT_EQ(test, record->ppid_start_time, chain->init[0]->start_time);
}

static void reaped_task_has_no_record(struct kunit *test)
{
	struct chain *chain = make_chain(test, 2);
	struct task_struct *task = world_process(test, chain->ns[1], chain->init[1]);
	struct nsd_task *record = world_alloc(test, NSD_TASK_SIZE_MAX);
	struct nsd_scope *scope = world_scope(test, chain->ns[0]);
	struct nsd_snapshot_cache cache = {};
	struct nsd_snapshot snapshot;
	bool taken, written;

	/* Its whole namespace goes between the two steps. */
	rcu_read_lock();
	taken = nsd_snapshot_take(&snapshot, scope, task);
	world_reap(task);
	world_reap(chain->init[1]);
	written = taken && nsd_snapshot_write_other(&snapshot, record, 1, &cache);
	rcu_read_unlock();
	KUNIT_EXPECT_TRUE(test, taken && !written);
	KUNIT_EXPECT_NULL(test, snap_over(test, chain->ns[0], task, 0));
}

static void every_byte_of_a_task_is_written(struct kunit *test)
{
	struct chain *chain = make_chain(test, 3);
	struct nsd_task *one = snap(test, chain->ns[0], chain->init[2]);
	struct nsd_task *other = snap_over(test, chain->ns[0], chain->init[2], 0x55);

	KUNIT_ASSERT_NOT_NULL(test, other);
	KUNIT_EXPECT_MEMEQ(test, one, other, one->header.size);
}

static void names_end_in_zeros(struct kunit *test)
{
	static const u8 fills[] = { 0x01, 'x', 0x80, 0xff };
	char from[NSD_COMM_LEN], to[NSD_COMM_LEN], wanted[NSD_COMM_LEN];
	int fill, length;

	for (fill = 0; fill < ARRAY_SIZE(fills); fill++) {
		for (length = 0; length <= NSD_COMM_LEN; length++) {
			memset(from, fills[fill], sizeof(from));
			if (length < NSD_COMM_LEN)
				from[length] = 0;
			memset(wanted, 0, sizeof(wanted));
			memset(wanted, fills[fill], min(length, NSD_COMM_LEN - 1));
			nsd_comm_copy(to, from);
			KUNIT_EXPECT_MEMEQ(test, to, wanted, sizeof(to));
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(ids_at_every_depth),
	KUNIT_CASE(every_scope_numbers_from_its_own_level),
	KUNIT_CASE(scope_hides_ancestors_and_siblings),
	KUNIT_CASE(namespace_for_children_is_not_the_tasks_own),
	KUNIT_CASE(parent_is_a_process_even_if_a_thread_forked),
	KUNIT_CASE(visitor_has_no_parent_inside),
	KUNIT_CASE(parent_is_that_of_the_moment_of_writing),
	KUNIT_CASE(reaped_task_has_no_record),
	KUNIT_CASE(every_byte_of_a_task_is_written),
	KUNIT_CASE(names_end_in_zeros),
	{},
};

static struct kunit_suite snapshot_suite = { .name = "nsd_snapshot", .test_cases = cases };
kunit_test_suite(snapshot_suite);
