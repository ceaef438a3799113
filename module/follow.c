// SPDX-License-Identifier: GPL-2.0-only
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "cgroups.h"
#include "compat.h"
#include "follow.h"
#include "hooks.h"
#include "paths.h"

#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

/* execveat() puts "/dev/fd/N/" before a path. */
#define FILENAME_MAX_LENGTH (PATH_MAX + 32)
#define CGROUP_PATH_MAX 512
#define EXITING_THREADS_MAX 64

/* What tells which container the current task is in. A text that is not known is empty. */
struct place {
	char hostname[__NEW_UTS_LEN + 1];
	char cgroup[CGROUP_PATH_MAX];
	u64 cgroup_id;
};

static_assert(sizeof(struct nsd_lost) + sizeof(struct nsd_exec) + NSD_TASK_SIZE_MAX +
		      FILENAME_MAX_LENGTH + sizeof(struct place) + 3 * NSD_RECORD_ALIGN <=
	      NSD_READ_MIN);

/* How every event about a task begins. */
struct task_event {
	struct nsd_event event;
	struct nsd_span task;
};

static void put_task(void *record, const struct nsd_snapshot *snapshot,
		     const struct nsproxy *nsproxy)
{
	struct task_event *start = record;
	const struct nsd_header *header = &start->event.header;

	start->task = (struct nsd_span){ header->fixed_size, snapshot->size };
	nsd_snapshot_write(snapshot, record + header->fixed_size, header->timestamp, nsproxy);
}

/* Reserves an event with @extra bytes at its end, and writes its task. NULL if it is lost. */
static void *begin_event(struct nsd_feed *feed, const struct nsd_snapshot *snapshot, u16 id,
			 u16 fixed_size, u32 extra, const struct nsproxy *nsproxy)
{
	void *record = nsd_feed_reserve(feed, id, fixed_size, fixed_size + snapshot->size + extra);

	if (record)
		put_task(record, snapshot, nsproxy);
	return record;
}

/* Returns the room that the texts take. */
static u32 find_place(struct place *place)
{
	struct cgroup *cgroup = nsd_task_cgroup(current);

	nsd_hostname_copy(place->hostname);
	nsd_cgroup_path(cgroup, place->cgroup, sizeof(place->cgroup));
	place->cgroup_id = nsd_cgroup_id(cgroup);
	return nsd_text_size(strlen(place->hostname)) + nsd_text_size(strlen(place->cgroup));
}

/* Puts @text at *@offset in @record, and moves that on. */
static struct nsd_span append_text(void *record, u32 *offset, const char *text)
{
	struct nsd_span span = nsd_text_put(record, *offset, text, strlen(text));

	*offset += nsd_padded(span.size);
	return span;
}

/*
 * The record's task has the cgroup that it is in now, so as not to undo a move with an earlier time.
 * If the path is that of the one before, its room stays empty. The move has the new path.
 */
static struct nsd_span put_cgroup(void *record, u32 offset, const struct place *place)
{
	const struct task_event *start = record;
	const struct nsd_task *task = record + start->task.offset;
	u32 length = strlen(place->cgroup);

	if (!length || task->cgroup_id == place->cgroup_id)
		return nsd_text_put(record, offset, place->cgroup, length);
	memset(record + offset, 0, nsd_text_size(length));
	return (struct nsd_span){};
}

static void write_pid_ns(struct nsd_pid_ns *record, const struct nsd_snapshot *init)
{
	struct pid_namespace *ns = ns_of_pid(init->pid);

	record->ns_start_time = init->pid_start_time;
	record->ns_inum = ns->ns.inum;
	record->parent_ns_inum = ns->parent->ns.inum;
	record->level = ns->level - init->scope->level;
	record->init_tid = nsd_scope_id(init->scope, init->pid);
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
	u32 before = is_inner_init(snapshot) ? sizeof(struct nsd_pid_ns) : 0;
	u32 size = sizeof(struct nsd_fork) + snapshot->size;
	struct nsd_fork *record;
	void *first;

	if (before)
		first = nsd_feed_reserve_pair(feed, NSD_PID_NS, before, NSD_FORK, sizeof(*record),
					      size);
	else
		first = nsd_feed_reserve(feed, NSD_FORK, sizeof(*record), size);
	if (!first)
		return;
	if (before)
		write_pid_ns(first, snapshot);
	record = first + before;
	/* The task has yet to run, so it cannot change its namespaces. */
	put_task(record, snapshot, snapshot->task->nsproxy);
	write_creator(record, snapshot->scope);
	record->flags = 0;
	nsd_feed_commit(first);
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
	struct place place;
	u32 extra;

	extra = nsd_text_size(length) + find_place(&place);
	record = begin_event(feed, snapshot, NSD_EXEC, sizeof(*record), extra,
			     snapshot->task->nsproxy);
	if (!record)
		return;
	record->filename = nsd_text_put(record, offset, filename, length);
	offset += nsd_text_size(length);
	record->hostname = append_text(record, &offset, place.hostname);
	record->cgroup = put_cgroup(record, offset, &place);
	record->old_tid = old_tid(snapshot, old_pid);
	record->earlier_peak = nsd_peak_memory();
	record->flags = 0;
	nsd_feed_commit(&record->header);
}

/*
 * For a tracepoint that cannot take task_lock(). Another task's namespaces can then be read only if
 * they cannot be freed: ours, and those of kernel threads.
 */
static const struct nsproxy *lasting_nsproxy(const struct task_struct *task)
{
	const struct nsproxy *nsproxy = READ_ONCE(task->nsproxy);

	return nsproxy == current->nsproxy || nsproxy == init_task.nsproxy ? nsproxy : NULL;
}

static void report_rename(struct nsd_feed *feed, const struct nsd_snapshot *snapshot,
			  const char *name)
{
	struct nsd_rename *record;
	struct nsd_task *renamed;

	record = begin_event(feed, snapshot, NSD_RENAME, sizeof(*record), 0,
			     lasting_nsproxy(snapshot->task));
	if (!record)
		return;
	renamed = (void *)record + sizeof(*record);
	memcpy(record->old_name, renamed->name, NSD_COMM_LEN);
	memset(renamed->name, 0, NSD_COMM_LEN);
	memcpy(renamed->name, name, strnlen(name, NSD_COMM_LEN - 1));
	nsd_feed_commit(&record->header);
}

static void report_exit(const struct nsd_follower *follower, const struct nsd_snapshot *snapshot)
{
	const struct task_struct *task = snapshot->task;
	u32 offset = sizeof(struct nsd_exit) + snapshot->size, extra = 0;
	struct nsd_ending ending;
	struct nsd_exit *record;
	struct place place;

	nsd_ending_read(&ending, follower->dying);
	/* The host name may have been set since the last exec. */
	place.hostname[0] = place.cgroup[0] = '\0';
	if (is_inner_init(snapshot) && task->nsproxy)
		extra = find_place(&place);
	record = begin_event(follower->feed, snapshot, NSD_EXIT, sizeof(*record), extra,
			     task->nsproxy);
	if (!record)
		return;
	record->exit_code = ending.exit_code;
	record->prio = READ_ONCE(task->prio) - MAX_RT_PRIO;
	record->flags = ending.flags;
	record->reserved = 0;
	record->cpu_time = ending.cpu_time;
	record->peak_memory = ending.peak_memory;
	record->hostname = append_text(record, &offset, place.hostname);
	record->cgroup = put_cgroup(record, offset, &place);
	nsd_feed_commit(&record->header);
}

#ifdef CONFIG_CGROUPS
static void report_move(struct nsd_feed *feed, const struct nsd_snapshot *snapshot,
			struct cgroup *target, const char *path, bool whole_process)
{
	u32 length = strnlen(path, CGROUP_PATH_MAX);
	struct nsd_cgroup_move *record;

	/* The limit of an exec's, which is below the length at which the kernel cuts this one off. */
	if (length >= CGROUP_PATH_MAX - 1)
		length = 0;
	record = begin_event(feed, snapshot, NSD_CGROUP_MOVE, sizeof(*record),
			     nsd_text_size(length), lasting_nsproxy(snapshot->task));
	if (!record)
		return;
	record->cgroup = nsd_text_put(record, sizeof(*record) + snapshot->size, path, length);
	record->target_id = nsd_cgroup_id(target);
	record->hierarchy = target->root->hierarchy_id;
	record->flags = whole_process ? NSD_MOVE_PROCESS : 0;
	nsd_feed_commit(&record->header);
}

/* A leader that has exited stays behind, and so may a few threads that are exiting. */
static struct task_struct *moved_thread(struct task_struct *task)
{
	int i;

	for (i = 0; i < EXITING_THREADS_MAX && READ_ONCE(task->flags) & PF_EXITING; i++) {
		if (!pid_alive(task))
			break;
		task = next_thread(task);
	}
	return task;
}

/* The kernel also traces a task that it has left where it was, and every v1 hierarchy. */
static bool has_arrived(struct task_struct *task, const struct cgroup *target)
{
	const struct css_set *set = task_css_set(task);

	return !(READ_ONCE(task->flags) & PF_EXITING) &&
	       (target == set->dfl_cgrp || target == nsd_pids_cgroup(set));
}

static void on_move(void *data, struct cgroup *target, const char *path, struct task_struct *task,
		    bool whole_process)
{
	const struct nsd_follower *follower = data;
	struct nsd_snapshot snapshot;

	check_trace_callback_type_cgroup_attach_task(on_move);
	rcu_read_lock();
	if (whole_process)
		task = moved_thread(task);
	if (has_arrived(task, target) && nsd_snapshot_take(&snapshot, follower->scope, task))
		report_move(follower->feed, &snapshot, target, path, whole_process);
	rcu_read_unlock();
}
#else
#define on_move NULL
#endif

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
		report_exit(follower, &snapshot);
	rcu_read_unlock();
}

static const struct nsd_probes lifecycle_probes = { {
	[NSD_HOOK_FORK] = on_fork,
	[NSD_HOOK_EXEC] = on_exec,
	[NSD_HOOK_RENAME] = on_rename,
	[NSD_HOOK_EXIT] = on_exit,
	[NSD_HOOK_CGROUP] = on_move,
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
	follower->dying = kvzalloc(sizeof(*follower->dying), GFP_KERNEL_ACCOUNT);
	if (!follower->dying)
		return -ENOMEM;
	nsd_dying_init(follower->dying);
	err = nsd_hooks_attach(&lifecycle_probes, follower);
	if (err) {
		kvfree(follower->dying);
		return err;
	}
	/* What a task did before it passed a tracepoint unseen is now visible to a walk. */
	synchronize_rcu();
	return 0;
}

void nsd_follower_stop(struct nsd_follower *follower)
{
	nsd_hooks_detach(&lifecycle_probes, follower);
	kvfree(follower->dying);
}
