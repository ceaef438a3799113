// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/known.h"

#include <string.h>

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NS 0xeffffffcU

struct known *known_find(const struct trace_tasks *tasks, s32 tid)
{
	return table_get_ptr(&tasks->by_tid, (u32)tid);
}

static struct known *replace(struct trace_tasks *tasks, const struct nsd_task *task,
			     const struct nsd_level *levels)
{
	struct known *known = calloc(1, sizeof(*known) + task->nr_levels * sizeof(*levels));
	struct known *old = known_find(tasks, task->tid);

	if (!known || !table_put_ptr(&tasks->by_tid, (u32)task->tid, known)) {
		free(known);
		tasks->out->failed = true;
		return NULL;
	}
	known->task = *task;
	for (u32 level = 0; level < task->nr_levels; level++)
		known->levels[level] = levels[level];
	free(old);
	return known;
}

struct known *known_put(struct trace_tasks *tasks, const struct nsd_task *task,
			const struct nsd_level *levels)
{
	struct known *known = replace(tasks, task, levels);

	if (!known)
		return NULL;
	known->task.flags |= NSD_TASK_NO_START;
	for (u32 i = 0; i < known->task.nr_levels; i++) {
		struct nsd_level *level = &known->levels[i];

		level->level = i;
		level->parent_ns_inum = i ? level[-1].ns_inum : 0;
		if (i && level->ns_inum &&
		    !table_put(&tasks->namespaces, level->ns_inum,
			       table_key(i, level->parent_ns_inum)))
			tasks->out->failed = true;
	}
	known->levels[0].vtid = known->task.tid;
	known->levels[0].vpid = known->task.pid;
	known->levels[0].vppid = known->task.ppid;
	if (known->task.flags & NSD_TASK_NO_INNER)
		tasks->without_inner++;
	else
		known->task.pid_ns = known->levels[known->task.nr_levels - 1].ns_inum;
	return known;
}

struct known *known_hold(struct trace_tasks *tasks, const struct event_task *seen)
{
	struct known *known = replace(tasks, &(struct nsd_task){ .tid = seen->tid }, NULL);

	if (known) {
		known->held = true;
		known->seen = *seen;
	}
	return known;
}

static struct nsd_task new_task(const struct event_task *seen)
{
	struct nsd_task task = {
		.tid = seen->tid,
		.pid = seen->pid,
		.ppid = max(seen->ppid, 0),
		.uid = NSD_UID_UNKNOWN,
		.nr_levels = 1,
	};

	memcpy(task.name, seen->name, sizeof(task.name));
	return task;
}

/* Fills in the inodes above the last level's, where they are 0. */
static void climb(const struct trace_tasks *tasks, struct nsd_level *levels, u32 nr_levels)
{
	for (u32 i = nr_levels - 1; i > 0; i--) {
		u64 place = table_get(&tasks->namespaces, levels[i].ns_inum);

		if (!levels[i - 1].ns_inum && place >> 32 == i)
			levels[i - 1].ns_inum = (u32)place;
	}
	if (!levels[0].ns_inum && levels[nr_levels - 1].ns_inum)
		levels[0].ns_inum = INITIAL_PID_NS;
}

static void inherit_vppids(const struct known *parent, struct nsd_level *levels, u32 nr_levels)
{
	for (u32 i = 1; i < nr_levels; i++)
		levels[i].vppid = parent && i < parent->task.nr_levels ? parent->levels[i].vpid : 0;
}

void known_set_parent(const struct trace_tasks *tasks, struct known *known, s32 ppid)
{
	known->task.ppid = ppid;
	known->levels[0].vppid = ppid;
	inherit_vppids(known_find(tasks, ppid), known->levels, known->task.nr_levels);
}

/* Contexts tell the innermost ids and their namespace, but not its level. 0 if that stays open. */
static u32 count_levels(struct trace_tasks *tasks, const struct event_task *seen)
{
	u32 level = (u32)(table_get(&tasks->namespaces, seen->pid_ns) >> 32);

	if (seen->pid_ns == INITIAL_PID_NS)
		return 1;
	if (!seen->pid_ns || !seen->vtid || !seen->vpid)
		return 0;
	if (level)
		return level + 1;
	if (tasks->dump_expected)
		return 0;
	tasks->unplaced_namespaces++;
	return 2;
}

struct known *known_place(struct trace_tasks *tasks, const struct known *held)
{
	struct nsd_level levels[NSD_MAX_LEVELS] = { 0 };
	const struct event_task *seen = &held->seen;
	struct nsd_task task = new_task(seen);
	u32 nr_levels = count_levels(tasks, seen);

	if (nr_levels) {
		task.nr_levels = (u16)nr_levels;
		levels[nr_levels - 1] = (struct nsd_level){ .vtid = seen->vtid,
							    .vpid = seen->vpid,
							    .vppid = seen->vppid,
							    .ns_inum = seen->pid_ns };
		climb(tasks, levels, nr_levels);
	} else {
		task.flags = NSD_TASK_NO_INNER;
	}
	return known_put(tasks, &task, levels);
}

/* A child is in its creator's namespaces, and in deeper ones after unshare() or setns(). */
static void bear_levels(const struct trace_tasks *tasks, const struct change *fork,
			const struct known *creator, struct nsd_level *levels)
{
	bool is_thread = fork->child.tid != fork->child.pid;
	u32 last = fork->nr_vtids - 1;

	inherit_vppids(creator, levels, fork->nr_vtids);
	for (u32 i = 0; i <= last; i++) {
		if (creator && i < creator->task.nr_levels && is_thread)
			levels[i] = creator->levels[i];
		else if (creator && i < creator->task.nr_levels)
			levels[i].ns_inum = creator->levels[i].ns_inum;
		levels[i].vtid = fork->vtids[i];
		if (!is_thread)
			levels[i].vpid = fork->vtids[i];
	}
	if (fork->child.pid_ns)
		levels[last].ns_inum = fork->child.pid_ns;
	if (last && fork->vtids[last] == 1 && !levels[last - 1].ns_inum)
		levels[last - 1].ns_inum = fork->task.pid_ns;
	climb(tasks, levels, fork->nr_vtids);
}

void known_learn_level(struct trace_tasks *tasks, const struct change *fork)
{
	u32 inum = fork->task.pid_ns;
	u32 level = fork->nr_vtids - 1;

	if (!fork->nr_vtids || !inum || table_get(&tasks->namespaces, inum))
		return;
	if (inum != fork->child.pid_ns && (!level || fork->vtids[level--] != 1))
		return;
	if (level && !table_put(&tasks->namespaces, inum, table_key(level, 0)))
		tasks->out->failed = true;
}

struct known *known_bear(struct trace_tasks *tasks, const struct change *fork,
			 const struct known *creator)
{
	struct nsd_level levels[NSD_MAX_LEVELS] = { 0 };
	struct nsd_task task = new_task(&fork->child);

	if (task.tid == task.pid)
		task.ppid = fork->task.pid;
	else if (creator)
		task.ppid = creator->task.ppid;
	task.type = creator ? creator->task.type : NSD_TYPE_USER;
	if (fork->nr_vtids) {
		task.nr_levels = (u16)fork->nr_vtids;
		bear_levels(tasks, fork, creator, levels);
	} else {
		task.flags = NSD_TASK_NO_INNER;
	}
	return known_put(tasks, &task, levels);
}
