// SPDX-License-Identifier: GPL-2.0-only
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "follow.h"
#include "hooks.h"

/* execveat() puts "/dev/fd/N/" before a path. */
#define FILENAME_MAX_LENGTH (PATH_MAX + 32)

static_assert(sizeof(struct nsd_lost) + sizeof(struct nsd_exec) + NSD_TASK_SIZE_MAX +
		      FILENAME_MAX_LENGTH + NSD_RECORD_ALIGN <=
	      NSD_READ_MIN);

/* How every event about a task begins. */
struct task_event {
	struct nsd_event event;
	struct nsd_span task;
};

/* A probe at work. From enter() to leave() it holds RCU and the channel's lock. */
struct probe {
	struct nsd_feed *feed;
	struct nsd_snapshot snapshot;
	unsigned long flags;
};

static __always_inline bool enter(struct probe *probe, const struct nsd_follower *follower,
				  struct task_struct *task)
{
	rcu_read_lock();
	if (!nsd_snapshot_take(&probe->snapshot, follower->scope, task)) {
		rcu_read_unlock();
		return false;
	}
	probe->feed = follower->feed;
	raw_spin_lock_irqsave(&probe->feed->channel->lock, probe->flags);
	return true;
}

static __always_inline void leave(struct probe *probe)
{
	raw_spin_unlock_irqrestore(&probe->feed->channel->lock, probe->flags);
	rcu_read_unlock();
}

/* Reserves an event with @extra bytes at its end, and writes its task. NULL if it is lost. */
static void *begin_event(struct probe *probe, u16 id, u16 fixed_size, u32 extra,
			 const struct nsproxy *nsproxy)
{
	u32 task_size = probe->snapshot.size;
	struct task_event *record;

	record = nsd_feed_reserve(probe->feed, id, fixed_size, fixed_size + task_size + extra);
	if (!record)
		return NULL;
	record->task = (struct nsd_span){ fixed_size, task_size };
	nsd_snapshot_write(&probe->snapshot, (void *)record + fixed_size,
			   record->event.header.timestamp, nsproxy);
	return record;
}

static void write_pid_ns(struct probe *probe)
{
	const struct nsd_snapshot *init = &probe->snapshot;
	struct pid_namespace *ns = ns_of_pid(init->pid);
	struct nsd_pid_ns *record;

	record = nsd_feed_reserve(probe->feed, NSD_PID_NS, sizeof(*record), sizeof(*record));
	if (!record)
		return;
	record->ns_start_time = init->pid_start_time;
	record->ns_inum = ns->ns.inum;
	record->parent_ns_inum = ns->parent->ns.inum;
	record->level = ns->level - init->scope->level;
	record->init_tid = nsd_scope_id(init->scope, init->pid);
	nsd_feed_commit(probe->feed, &record->header);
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

static void on_fork(void *data, struct task_struct *task, NSD_CLONE_FLAGS clone_flags)
{
	const struct nsd_follower *follower = data;
	struct nsd_fork *record;
	struct probe probe;

	if (!enter(&probe, follower, task))
		return;
	if (is_child_reaper(probe.snapshot.pid) &&
	    probe.snapshot.pid->level > follower->scope->level)
		write_pid_ns(&probe);
	/* The task has yet to run, so it cannot change its namespaces. */
	record = begin_event(&probe, NSD_FORK, sizeof(*record), 0, task->nsproxy);
	if (record) {
		write_creator(record, follower->scope);
		record->flags = 0;
		nsd_feed_commit(probe.feed, &record->header);
	}
	leave(&probe);
}

/* @old_pid is a number in the initial namespace, and its struct pid may be gone. */
static pid_t old_tid(const struct nsd_snapshot *snapshot, pid_t old_pid)
{
	if (old_pid == pid_nr(snapshot->pid))
		return nsd_scope_id(snapshot->scope, snapshot->pid);
	return snapshot->scope->level ? 0 : old_pid;
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	u32 length = strnlen(bprm->filename, FILENAME_MAX_LENGTH);
	struct nsd_exec *record;
	struct probe probe;

	if (!enter(&probe, data, task))
		return;
	record = begin_event(&probe, NSD_EXEC, sizeof(*record), nsd_text_size(length),
			     task->nsproxy);
	if (record) {
		record->filename = nsd_text_put(record, sizeof(*record) + probe.snapshot.size,
						bprm->filename, length);
		record->old_tid = old_tid(&probe.snapshot, old_pid);
		record->flags = 0;
		nsd_feed_commit(probe.feed, &record->header);
	}
	leave(&probe);
}

static void on_rename(void *data, struct task_struct *task, const char *name)
{
	const struct nsproxy *nsproxy = current->nsproxy;
	struct nsd_rename *record;
	struct probe probe;

	if (task == current && current->in_execve)
		return;
	/*
	 * Some kernels call this under task_lock() and some do not, so another task's namespaces
	 * can be read only if they are ours too. Only a thread that has left its siblings' differs.
	 */
	if (READ_ONCE(task->nsproxy) != nsproxy)
		nsproxy = NULL;
	if (!enter(&probe, data, task))
		return;
	record = begin_event(&probe, NSD_RENAME, sizeof(*record), 0, nsproxy);
	if (record) {
		struct nsd_task *renamed = (void *)record + sizeof(*record);

		memcpy(record->old_name, renamed->name, NSD_COMM_LEN);
		memset(renamed->name, 0, NSD_COMM_LEN);
		memcpy(renamed->name, name, strnlen(name, NSD_COMM_LEN - 1));
		nsd_feed_commit(probe.feed, &record->header);
	}
	leave(&probe);
}

static void on_exit(void *data, NSD_EXIT_PARAMETERS(task))
{
	const struct signal_struct *signal = task->signal;
	struct nsd_exit *record;
	struct probe probe;

	if (!enter(&probe, data, task))
		return;
	record = begin_event(&probe, NSD_EXIT, sizeof(*record), 0, task->nsproxy);
	if (record) {
		record->exit_code = READ_ONCE(signal->flags) & SIGNAL_GROUP_EXIT ?
					    signal->group_exit_code :
					    task->exit_code;
		record->prio = task->prio - MAX_RT_PRIO;
		record->flags = atomic_read(&signal->live) ? 0 : NSD_EXIT_GROUP_DEAD;
		record->reserved = 0;
		nsd_feed_commit(probe.feed, &record->header);
	}
	leave(&probe);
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
