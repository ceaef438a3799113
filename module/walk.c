// SPDX-License-Identifier: GPL-2.0-only
#include <linux/radix-tree.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>

#include "walk.h"

/* The state of one RCU section. */
struct section {
	struct nsd_snapshot_cache cache;
	u64 now; /* reading the clock costs as much as a task does, so tasks share it */
	unsigned int pids;
};

void nsd_walk_init(struct nsd_walk *walk, const struct nsd_scope *scope,
		   struct nsd_channel *channel)
{
	*walk = (struct nsd_walk){ .scope = scope, .channel = channel };
}

int nsd_walk_start(struct nsd_walk *walk, enum nsd_dump_reason reason)
{
	struct nsd_dump_start *start;

	if (walk->running || !nsd_channel_is_empty(walk->channel))
		return -EBUSY;
	start = nsd_channel_reserve(walk->channel, sizeof(*start));
	if (!start)
		return -EBUSY;
	nsd_header_set(&start->header, NSD_DUMP_START, sizeof(*start), sizeof(*start),
		       ktime_get_ns());
	start->dump_id = ++walk->dump_id;
	start->reason = reason;
	nsd_channel_commit(walk->channel, sizeof(*start));

	walk->running = true;
	walk->cursor = 1;
	walk->nr_tasks = 0;
	return 0;
}

static void finish(struct nsd_walk *walk, u64 now)
{
	struct nsd_dump_end *end = nsd_channel_reserve(walk->channel, sizeof(*end));

	if (!end)
		return;
	nsd_header_set(&end->header, NSD_DUMP_END, sizeof(*end), sizeof(*end), now);
	end->dump_id = walk->dump_id;
	end->nr_tasks = walk->nr_tasks;
	nsd_channel_commit(walk->channel, sizeof(*end));
	walk->running = false;
}

/*
 * A snapshot of the task that has @pid, or -ESRCH. -EAGAIN if an exec from a second thread is
 * giving the pid to another task, which must not be missed.
 */
static __always_inline int take_holder(struct nsd_snapshot *snapshot, const struct nsd_scope *scope,
				       struct pid *pid)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	if (!task)
		return -ESRCH;
	if (!nsd_snapshot_take(snapshot, scope, task))
		return pid_task(pid, PIDTYPE_PID) == task ? -ESRCH : -EAGAIN;
	return snapshot->pid == pid ? 0 : -EAGAIN;
}

/* Returns false if @pid has to be visited again. */
static bool visit(struct nsd_walk *walk, struct section *section, struct pid *pid)
{
	struct nsd_snapshot snapshot;
	struct nsd_task *record;
	int err = take_holder(&snapshot, walk->scope, pid);

	if (err)
		return err == -ESRCH;
	record = nsd_channel_reserve(walk->channel, snapshot.size);
	if (!record)
		return false;
	if (unlikely(snapshot.task->start_time > section->now))
		section->now = ktime_get_ns();
	if (nsd_snapshot_write_other(&snapshot, record, section->now, &section->cache)) {
		nsd_channel_commit(walk->channel, snapshot.size);
		walk->nr_tasks++;
	}
	return true;
}

/*
 * Returns true when no pid is left. This is find_ge_pid() in a loop, without its descent from the
 * root of the tree for every pid.
 */
static bool visit_batch(struct nsd_walk *walk, struct section *section)
{
	struct radix_tree_iter iter;
	void __rcu **slot;

	radix_tree_for_each_slot(slot, &walk->scope->ns->idr.idr_rt, &iter, walk->cursor) {
		struct pid *pid = rcu_dereference(*slot);

		walk->cursor = iter.index;
		/* An internal entry means that the tree changed its height under us. */
		if (section->pids == NSD_WALK_BATCH || xa_is_internal(pid))
			return false;
		section->pids++;
		if (!visit(walk, section, pid))
			return false;
		walk->cursor++;
	}
	return true;
}

static void step(struct nsd_walk *walk)
{
	u64 start = ktime_get_ns();
	struct section section = { .now = start };
	u32 tasks_before = walk->nr_tasks;
	bool done;
	u64 end;

	rcu_read_lock();
	done = visit_batch(walk, &section);
	rcu_read_unlock();
	end = ktime_get_ns();
	if (done)
		finish(walk, end);

	walk->total_tasks += walk->nr_tasks - tasks_before;
	walk->sections++;
	walk->max_section_pids = max_t(u64, walk->max_section_pids, section.pids);
	walk->max_section_ns = max(walk->max_section_ns, end - start);
}

int nsd_walk_read(struct nsd_walk *walk, struct iov_iter *to, size_t *done)
{
	for (;;) {
		int err = nsd_channel_read(walk->channel, to, done);

		if (err || !walk->running)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
		step(walk);
	}
}

void nsd_walk_get_stats(const struct nsd_walk *walk, struct nsd_stats *stats)
{
	stats->dumped_tasks = walk->total_tasks;
	stats->rcu_sections = walk->sections;
	stats->rcu_max_tasks = walk->max_section_pids;
	stats->rcu_max_ns = walk->max_section_ns;
}

static int write_one(const struct nsd_scope *scope, struct nsd_refresh *refresh, u64 now)
{
	struct nsd_snapshot_cache cache = {};
	struct nsd_snapshot snapshot;
	int err;

	rcu_read_lock();
	err = take_holder(&snapshot, scope, find_pid_ns(refresh->tid, scope->ns));
	if (!err && nsd_snapshot_write_other(&snapshot, (void *)(refresh + 1), now, &cache))
		refresh->task = (struct nsd_span){ sizeof(*refresh), snapshot.size };
	rcu_read_unlock();
	return err;
}

void nsd_walk_one(const struct nsd_scope *scope, pid_t tid, struct nsd_refresh *refresh)
{
	u64 now = ktime_get_ns();

	*refresh = (struct nsd_refresh){ .tid = tid };
	/* The exchange of pids is a few stores with interrupts off. */
	while (write_one(scope, refresh, now) == -EAGAIN)
		cond_resched();
	nsd_header_set(&refresh->header, NSD_REFRESH, sizeof(*refresh),
		       sizeof(*refresh) + refresh->task.size, now);
}
