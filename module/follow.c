// SPDX-License-Identifier: GPL-2.0-only
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/utsname.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "ending.h"
#include "follow.h"
#include "hooks.h"

/* execveat() puts "/dev/fd/N/" before a path. */
#define FILENAME_MAX_LENGTH (PATH_MAX + 32)

/* What tells which container the current task is in. A text that is not known is empty. */
struct place {
	char hostname[__NEW_UTS_LEN + 1];
	char cgroup[512];
};

static_assert(sizeof(struct nsd_lost) + sizeof(struct nsd_exec) + NSD_TASK_SIZE_MAX +
		      FILENAME_MAX_LENGTH + sizeof(struct place) + 3 * NSD_RECORD_ALIGN <=
	      NSD_READ_MIN);

/* How every event about a task begins. */
struct task_event {
	struct nsd_event event;
	struct nsd_span task;
};

/* Reserves an event with @extra bytes at its end, and writes its task. NULL if it is lost. */
static void *begin_event(struct nsd_feed *feed, const struct nsd_snapshot *snapshot, u16 id,
			 u16 fixed_size, u32 extra, const struct nsproxy *nsproxy)
{
	struct task_event *record;

	record = nsd_feed_reserve(feed, id, fixed_size, fixed_size + snapshot->size + extra);
	if (!record)
		return NULL;
	record->task = (struct nsd_span){ fixed_size, snapshot->size };
	nsd_snapshot_write(snapshot, (void *)record + fixed_size, record->event.header.timestamp,
			   nsproxy);
	return record;
}

/* Call it outside the channel's lock. Returns the room that the texts take. */
static u32 find_place(struct place *place)
{
	int length = -1;

	/* The lock is not exported. The copy ends with a zero whatever changes meanwhile. */
	memcpy(place->hostname, utsname()->nodename, __NEW_UTS_LEN);
	place->hostname[__NEW_UTS_LEN] = '\0';
#if defined(CONFIG_CGROUPS) && !defined(CONFIG_PREEMPT_RT)
	/* This takes a lock that sleeps on a real-time kernel. */
	length = cgroup_path(task_dfl_cgroup(current), place->cgroup, sizeof(place->cgroup));
#endif
	/* Some kernels cut a long path off and return the length that is left. */
	if (length < 0 || length >= sizeof(place->cgroup) - 1)
		place->cgroup[0] = '\0';
	return nsd_text_size(strlen(place->hostname)) + nsd_text_size(strlen(place->cgroup));
}

/* Puts @text at *@offset in @record, and moves that on. */
static struct nsd_span append_text(void *record, u32 *offset, const char *text)
{
	struct nsd_span span = nsd_text_put(record, *offset, text, strlen(text));

	*offset += nsd_padded(span.size);
	return span;
}

static void write_pid_ns(struct nsd_feed *feed, const struct nsd_snapshot *init)
{
	struct pid_namespace *ns = ns_of_pid(init->pid);
	struct nsd_pid_ns *record;

	record = nsd_feed_reserve(feed, NSD_PID_NS, sizeof(*record), sizeof(*record));
	if (!record)
		return;
	record->ns_start_time = init->pid_start_time;
	record->ns_inum = ns->ns.inum;
	record->parent_ns_inum = ns->parent->ns.inum;
	record->level = ns->level - init->scope->level;
	record->init_tid = nsd_scope_id(init->scope, init->pid);
	nsd_feed_commit(feed, &record->header);
}

/* The creator is out of sight if it used setns() from outside the scope. */
static void write_creator(struct nsd_fork *record, const struct nsd_scope *scope)
{
	struct pid *pid = task_pid(current);

	record->creator_tid = nsd_scope_id(scope, pid);
	if (record->creator_tid) {
		record->creator_pid = nsd_scope_id(scope, task_tgid(current));
		record->creator_ns = ns_of_pid(pid)->ns.inum;
		nsd_comm_copy(record->creator_name, current->comm);
	} else {
		record->creator_pid = 0;
		record->creator_ns = 0;
		memset(record->creator_name, 0, sizeof(record->creator_name));
	}
}

/* Whether it is pid 1 of a namespace below level 0. */
static bool is_inner_init(const struct nsd_snapshot *snapshot)
{
	return is_child_reaper(snapshot->pid) && snapshot->pid->level > snapshot->scope->level;
}

static void report_fork(struct nsd_feed *feed, const struct nsd_snapshot *snapshot)
{
	struct nsd_fork *record;
	unsigned long flags;

	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	if (is_inner_init(snapshot))
		write_pid_ns(feed, snapshot);
	/* The task has yet to run, so it cannot change its namespaces. */
	record = begin_event(feed, snapshot, NSD_FORK, sizeof(*record), 0, snapshot->task->nsproxy);
	if (record) {
		write_creator(record, snapshot->scope);
		record->flags = 0;
		nsd_feed_commit(feed, &record->header);
	}
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}

/* @old_pid is a number in the initial namespace, and its struct pid may be gone. */
static pid_t old_tid(const struct nsd_snapshot *snapshot, pid_t old_pid)
{
	if (old_pid == pid_nr(snapshot->pid))
		return nsd_scope_id(snapshot->scope, snapshot->pid);
	return snapshot->scope->level ? 0 : old_pid;
}

static void report_exec(struct nsd_feed *feed, const struct nsd_snapshot *snapshot, pid_t old_pid,
			const char *filename)
{
	u32 length = strnlen(filename, FILENAME_MAX_LENGTH);
	u32 offset = sizeof(struct nsd_exec) + snapshot->size;
	struct nsd_exec *record;
	unsigned long flags;
	struct place place;
	u32 extra;

	extra = nsd_text_size(length) + find_place(&place);
	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	record = begin_event(feed, snapshot, NSD_EXEC, sizeof(*record), extra,
			     snapshot->task->nsproxy);
	if (record) {
		record->filename = nsd_text_put(record, offset, filename, length);
		offset += nsd_text_size(length);
		record->hostname = append_text(record, &offset, place.hostname);
		record->cgroup = append_text(record, &offset, place.cgroup);
		record->old_tid = old_tid(snapshot, old_pid);
		record->earlier_peak = nsd_peak_memory();
		record->flags = 0;
		nsd_feed_commit(feed, &record->header);
	}
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}

static void report_rename(struct nsd_feed *feed, const struct nsd_snapshot *snapshot,
			  const char *name)
{
	const struct nsproxy *nsproxy = READ_ONCE(snapshot->task->nsproxy);
	struct nsd_rename *record;
	unsigned long flags;

	/*
	 * Some kernels call this under task_lock() and some do not, so another task's namespaces
	 * can be read only if they cannot be freed: ours, and those of kernel threads.
	 */
	if (nsproxy != current->nsproxy && nsproxy != init_task.nsproxy)
		nsproxy = NULL;
	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	record = begin_event(feed, snapshot, NSD_RENAME, sizeof(*record), 0, nsproxy);
	if (record) {
		struct nsd_task *renamed = (void *)record + sizeof(*record);

		memcpy(record->old_name, renamed->name, NSD_COMM_LEN);
		memset(renamed->name, 0, NSD_COMM_LEN);
		memcpy(renamed->name, name, strnlen(name, NSD_COMM_LEN - 1));
		nsd_feed_commit(feed, &record->header);
	}
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}

static void report_exit(struct nsd_feed *feed, const struct nsd_snapshot *snapshot)
{
	const struct task_struct *task = snapshot->task;
	u32 offset = sizeof(struct nsd_exit) + snapshot->size, extra = 0;
	struct nsd_ending ending;
	struct nsd_exit *record;
	unsigned long flags;
	struct place place;

	nsd_ending_read(&ending);
	/* The host name may have been set since the last exec. */
	place.hostname[0] = place.cgroup[0] = '\0';
	if (is_inner_init(snapshot) && task->nsproxy)
		extra = find_place(&place);
	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	record = begin_event(feed, snapshot, NSD_EXIT, sizeof(*record), extra, task->nsproxy);
	if (record) {
		record->exit_code = ending.exit_code;
		record->prio = task->prio - MAX_RT_PRIO;
		record->flags = ending.flags;
		/* Under the lock: once a record of a process has this flag, the rest do too. */
		if (!atomic_read(&task->signal->live))
			record->flags |= NSD_EXIT_GROUP_DEAD;
		record->reserved = 0;
		record->cpu_time = ending.cpu_time;
		record->peak_memory = ending.peak_memory;
		record->hostname = append_text(record, &offset, place.hostname);
		record->cgroup = append_text(record, &offset, place.cgroup);
		nsd_feed_commit(feed, &record->header);
	}
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}

static void on_fork(void *data, struct task_struct *task, NSD_CLONE_FLAGS clone_flags)
{
	const struct nsd_follower *follower = data;
	struct nsd_snapshot snapshot;

	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, follower->scope, task))
		report_fork(follower->feed, &snapshot);
	rcu_read_unlock();
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	const struct nsd_follower *follower = data;
	struct nsd_snapshot snapshot;

	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, follower->scope, task))
		report_exec(follower->feed, &snapshot, old_pid, bprm->filename);
	rcu_read_unlock();
}

static void on_rename(void *data, struct task_struct *task, const char *name)
{
	const struct nsd_follower *follower = data;
	struct nsd_snapshot snapshot;

	/* The exec event that follows has the new name. */
	if (task == current && current->in_execve)
		return;
	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, follower->scope, task))
		report_rename(follower->feed, &snapshot, name);
	rcu_read_unlock();
}

static void on_exit(void *data, NSD_EXIT_PARAMETERS(task))
{
	const struct nsd_follower *follower = data;
	struct nsd_snapshot snapshot;

	rcu_read_lock();
	if (nsd_snapshot_take(&snapshot, follower->scope, task))
		report_exit(follower->feed, &snapshot);
	rcu_read_unlock();
}

static const struct nsd_probes lifecycle_probes = { {
	[NSD_HOOK_FORK] = on_fork,
	[NSD_HOOK_EXEC] = on_exec,
	[NSD_HOOK_RENAME] = on_rename,
	[NSD_HOOK_EXIT] = on_exit,
} };

int nsd_follower_start(struct nsd_follower *follower, const struct nsd_scope *scope,
		       struct nsd_feed *feed)
{
	int err;

	check_trace_callback_type_task_newtask(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_task_rename(on_rename);
	check_trace_callback_type_sched_process_exit(on_exit);

	follower->scope = scope;
	follower->feed = feed;
	err = nsd_hooks_attach(&lifecycle_probes, follower);
	if (err)
		return err;
	/* What a task did before it passed a tracepoint unseen is now visible to a walk. */
	synchronize_rcu();
	return 0;
}

void nsd_follower_stop(struct nsd_follower *follower)
{
	nsd_hooks_detach(&lifecycle_probes, follower);
}
