// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/tracker.h"

#include <string.h>

#include "import/lttng/known.h"

void event_task_set_name(struct event_task *sighting, const char *name)
{
	if (!name)
		return;
	memset(sighting->name, 0, sizeof(sighting->name));
	memcpy(sighting->name, name, strnlen(name, sizeof(sighting->name) - 1));
	sighting->has_name = true;
}

static void put_event(struct trace_tasks *tasks, enum nsd_record_id id, const void *fixed,
		      const struct known *known, u64 time)
{
	record_put_event(tasks->out, id, fixed, &known->task, known->levels, time);
}

static void rename_task(struct trace_tasks *tasks, struct known *known, const char *name, u64 time)
{
	struct nsd_rename rename = { 0 };

	memcpy(rename.old_name, known->task.name, NSD_COMM_LEN);
	memcpy(known->task.name, name, NSD_COMM_LEN);
	put_event(tasks, NSD_RENAME, &rename, known, time);
}

static void merge_event_task(struct event_task *old, const struct event_task *seen)
{
	struct event_task merged = *seen;

	merged.pid = seen->pid ?: old->pid;
	merged.ppid = seen->ppid >= 0 ? seen->ppid : old->ppid;
	merged.vtid = seen->vtid ?: old->vtid;
	merged.vpid = seen->vpid ?: old->vpid;
	merged.vppid = seen->vppid ?: old->vppid;
	merged.pid_ns = seen->pid_ns ?: old->pid_ns;
	if (!seen->has_name && old->has_name)
		event_task_set_name(&merged, old->name);
	*old = merged;
}

/* A trace has no event for a new name or parent, but later events show them. */
static struct known *see(struct trace_tasks *tasks, const struct event_task *seen, u64 time)
{
	struct known *known = known_find(tasks, seen->tid);

	if (seen->tid <= 0)
		return NULL;
	if (!known)
		return known_hold(tasks, seen);
	if (known->held)
		merge_event_task(&known->seen, seen);
	if (known->held || known->exited)
		return known;
	if (seen->has_name && memcmp(seen->name, known->task.name, NSD_COMM_LEN) != 0)
		rename_task(tasks, known, seen->name, time);
	if (seen->ppid >= 0 && seen->ppid != known->task.ppid) {
		known_set_parent(tasks, known, seen->ppid);
		put_event(tasks, NSD_REFRESH, NULL, known, time);
	}
	return known;
}

/* NULL for a task of which not even the process is known. */
static struct known *publish(struct trace_tasks *tasks, struct known *known, u64 time)
{
	if (!known || !known->held)
		return known;
	if (known->seen.pid <= 0)
		return NULL;
	known = known_place(tasks, known);
	if (known)
		put_event(tasks, NSD_REFRESH, NULL, known, time);
	return known;
}

static void apply_fork(struct trace_tasks *tasks, const struct change *change)
{
	struct change whole = *change;
	const struct known *creator, *child;
	struct nsd_fork fork;

	if (change->child.tid <= 0 || change->child.tid == change->task.tid)
		return;
	known_learn_level(tasks, change);
	creator = publish(tasks, see(tasks, &change->task, change->time), change->time);
	if (creator && !whole.task.pid)
		whole.task.pid = creator->task.pid;
	if (creator && !whole.child.has_name)
		event_task_set_name(&whole.child, creator->task.name);
	if (whole.child.pid <= 0) {
		whole.child.pid = whole.child.tid;
		tasks->forks_without_pids++;
	}
	child = known_bear(tasks, &whole, creator);
	if (!child)
		return;
	fork = (struct nsd_fork){ .creator_tid = whole.task.tid,
				  .creator_pid = whole.task.pid,
				  .creator_ns = whole.task.pid_ns };
	memcpy(fork.creator_name, creator ? creator->task.name : whole.task.name, NSD_COMM_LEN);
	put_event(tasks, NSD_FORK, &fork, child, change->time);
}

/* The thread that calls exec takes over its leader's ids, after the leader's exit. */
static void apply_exec(struct trace_tasks *tasks, const struct change *change)
{
	struct known *caller = known_find(tasks, change->old_tid);
	struct nsd_exec exec = { .old_tid = change->old_tid };
	struct event_task seen = change->task;
	struct known *known;
	size_t at;

	if (caller && change->old_tid != seen.tid)
		caller->exited = true;
	seen.pid = seen.tid;
	seen.has_name = false;
	known = publish(tasks, see(tasks, &seen, change->time), change->time);
	if (!known)
		return;
	known->exited = false;
	known->task.type = NSD_TYPE_USER;
	memcpy(known->task.name, seen.name, NSD_COMM_LEN);
	at = record_begin(tasks->out, NSD_EXEC);
	exec.task = record_add_task(tasks->out, at, &known->task, known->levels, change->time);
	exec.filename = record_add_text(tasks->out, at, change->filename);
	record_end(tasks->out, at, &exec, change->time);
}

static void apply_exit(struct trace_tasks *tasks, const struct change *change)
{
	struct known *seen = see(tasks, &change->task, change->time);
	struct nsd_exit ended = { .prio = change->prio };
	struct known *known = publish(tasks, seen, change->time);

	if (!known || known->exited) {
		tasks->unknown_exits++;
		return;
	}
	known->exited = true;
	put_event(tasks, NSD_EXIT, &ended, known, change->time);
}

void tasks_apply(struct trace_tasks *tasks, const struct change *change)
{
	switch (change->kind) {
	case CHANGE_SEEN:
		see(tasks, &change->task, change->time);
		break;
	case CHANGE_FORK:
		apply_fork(tasks, change);
		break;
	case CHANGE_EXEC:
		apply_exec(tasks, change);
		break;
	case CHANGE_EXIT:
		apply_exit(tasks, change);
		break;
	}
}

void tasks_dump(struct trace_tasks *tasks, const struct nsd_task *task,
		const struct nsd_level *levels, u64 time)
{
	const struct known *old = known_find(tasks, task->tid);
	/* A statedump shows a task that is on its way out as having no memory. */
	bool exited = task->flags & NSD_TASK_EXITING && old && old->exited;
	struct known *known = known_put(tasks, task, levels);

	if (!known)
		return;
	known->exited = exited;
	if (task->nr_levels > 1 && task->tid == task->pid) {
		const struct nsd_level *own = &levels[task->nr_levels - 1];

		tasks->entered_without_inode += !own->ns_inum && !own->vppid && own->vpid != 1;
	}
	record_put_task(tasks->out, &known->task, known->levels, time);
	/* A state holds for its moment only. */
	known->task.state = 0;
	known->task.flags &= ~NSD_TASK_EXITING;
}

void tasks_finish(struct trace_tasks *tasks, u64 time)
{
	tasks->dump_expected = false;
	/* Publishing replaces an entry where it is. */
	table_for_each(slot, &tasks->by_tid) {
		struct known *known = slot->pointer;

		if (!known->exited && known->seen.has_name)
			publish(tasks, known, time);
	}
}
