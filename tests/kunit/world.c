// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fs_struct.h>
#include <linux/sched/signal.h>

#include "world.h"

struct world_ns {
	struct pid_namespace ns;
	/* Used in the root only. */
	unsigned int nr_namespaces;
	u64 clock;
};

static struct world_ns *root_of(struct pid_namespace *ns)
{
	while (ns->parent)
		ns = ns->parent;
	return container_of(ns, struct world_ns, ns);
}

KUNIT_DEFINE_ACTION_WRAPPER(destroy_idr, idr_destroy, struct idr *);
KUNIT_DEFINE_ACTION_WRAPPER(deinit_scope, nsd_scope_deinit, struct nsd_scope *);
KUNIT_DEFINE_ACTION_WRAPPER(deinit_channel, nsd_channel_deinit, struct nsd_channel *);
KUNIT_DEFINE_ACTION_WRAPPER(deinit_feed, nsd_feed_deinit, struct nsd_feed *);

struct pid_namespace *world_namespace(struct kunit *test, struct pid_namespace *parent)
{
	struct world_ns *world_ns = world_alloc(test, sizeof(*world_ns));
	struct pid_namespace *ns = &world_ns->ns;

	idr_init(&ns->idr);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, destroy_idr, &ns->idr), 0);
	refcount_set(&ns->ns.count, 1);
	ns->parent = parent;
	ns->level = parent ? parent->level + 1 : 0;
	ns->ns.inum = 1000 + root_of(ns)->nr_namespaces++;
	return ns;
}

static struct task_struct *new_task(struct kunit *test, struct pid_namespace *ns)
{
	struct pid *pid = world_alloc(test, struct_size(pid, numbers, ns->level + 1));
	struct task_struct *task = world_alloc(test, sizeof(*task));

	task->start_time = ++root_of(ns)->clock;
	for (pid->level = ns->level; ns; ns = ns->parent) {
		int nr = idr_alloc_cyclic(&ns->idr, pid, 1, 0, GFP_KERNEL);

		KUNIT_ASSERT_GT(test, nr, 0);
		pid->numbers[ns->level] = (struct upid){ nr, ns };
	}
	task->thread_pid = pid;
	hlist_add_head_rcu(&task->pid_links[PIDTYPE_PID], &pid->tasks[PIDTYPE_PID]);
	spin_lock_init(&task->alloc_lock);
	RCU_INIT_POINTER(task->real_cred, current_cred());
	RCU_INIT_POINTER(task->cgroups, rcu_access_pointer(current->cgroups));
	return task;
}

struct task_struct *world_process(struct kunit *test, struct pid_namespace *ns,
				  struct task_struct *parent)
{
	struct task_struct *task = new_task(test, ns);

	task->group_leader = task;
	task->signal = world_alloc(test, sizeof(*task->signal));
	task->signal->pids[PIDTYPE_TGID] = task->thread_pid;
	/* Ours is in the real initial namespace, and so out of every made-up one's sight. */
	RCU_INIT_POINTER(task->real_parent, parent ?: current);
	return task;
}

struct task_struct *world_thread(struct kunit *test, struct task_struct *leader)
{
	struct task_struct *task = new_task(test, ns_of_pid(leader->thread_pid));

	task->group_leader = leader;
	task->signal = leader->signal;
	RCU_INIT_POINTER(task->real_parent, rcu_access_pointer(leader->real_parent));
	return task;
}

void world_reap(struct task_struct *task)
{
	struct pid *pid = task->thread_pid;
	unsigned int i;

	hlist_del_rcu(&task->pid_links[PIDTYPE_PID]);
	task->thread_pid = NULL;
	if (task->group_leader == task)
		task->signal->pids[PIDTYPE_TGID] = NULL;
	for (i = 0; i <= pid->level; i++)
		idr_remove(&pid->numbers[i].ns->idr, pid->numbers[i].nr);
}

struct nsd_scope *world_scope(struct kunit *test, struct pid_namespace *ns)
{
	struct nsd_scope *scope = world_alloc(test, sizeof(*scope));

	nsd_scope_init(scope, ns);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, deinit_scope, scope), 0);
	return scope;
}

struct nsd_channel *world_channel(struct kunit *test, u32 size)
{
	struct nsd_channel *channel = world_alloc(test, sizeof(*channel));

	KUNIT_ASSERT_EQ(test, nsd_channel_init(channel, size, current->fs->root.dentry), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, deinit_channel, channel), 0);
	return channel;
}

struct nsd_feed *world_feed(struct kunit *test, u32 size)
{
	wait_queue_head_t *readers = world_alloc(test, sizeof(*readers));
	struct nsd_feed *feed = world_alloc(test, sizeof(*feed));

	init_waitqueue_head(readers);
	nsd_feed_init(feed, world_channel(test, size), readers, NSD_LOST_EVENTS,
		      100 * MSEC_PER_SEC);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, deinit_feed, feed), 0);
	return feed;
}
