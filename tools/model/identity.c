// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which task a record means, and when each task held its ids. Ids are reused. */
#include "model/internal.h"

/* A fork event without a start time follows the start of its task by less than this. */
#define FORK_DELAY (100 * NSEC_PER_MSEC)

/* A thread or its leader, as a record describes it. */
struct reported_task {
	const struct nsd_task *rec;
	u64 time;
	u64 start_time;
	s32 tid;
	u16 id; /* of the record */
};

void task_end(struct task *task, u64 time, bool guessed)
{
	struct process *process = task->process;
	bool was_live = task->ended == TIME_MAX;

	if (!was_live && guessed)
		return;
	task->ended = min(time, TIME_ANY - 1);
	task->flags =
		(u16)(guessed ? task->flags | TASK_END_GUESSED : task->flags & ~TASK_END_GUESSED);
	if (was_live && !--process->live_threads) {
		process->ended = task->ended;
		pidns_leave(task->leader->ns, task->ended);
		cgroup_count(process->cgroup, -1, task->ended);
	} else if (!process->live_threads) {
		process->ended = max(process->ended, task->ended);
		for (struct pidns *ns = task->leader->ns; ns->ended < task->ended; ns = ns->parent)
			ns->ended = task->ended;
	}
}

void task_end_others(struct task *task, u64 time, bool guessed)
{
	u32 spared = task->ended == TIME_MAX;

	for (struct task *other = task->leader; other && task->process->live_threads > spared;
	     other = other->next_thread) {
		if (other == task || other->ended != TIME_MAX)
			continue;
		task_end(other, time, guessed);
		/* Only an exec is known to end other threads without their own events. */
		other->flags |= guessed ? 0 : TASK_RETIRED;
	}
}

static void count_live(struct task *task)
{
	if (!task->process->live_threads++) {
		task->process->ended = TIME_MAX;
		task->process->end_reports = 0;
		pidns_enter(task->leader->ns);
		cgroup_count(task->process->cgroup, 1, task->seen);
	}
}

void task_revive(struct task *task)
{
	if (task->ended == TIME_MAX)
		return;
	task->ended = TIME_MAX;
	task->flags &= (u16) ~(TASK_END_GUESSED | TASK_RETIRED | TASK_HAS_EXIT_CODE);
	count_live(task);
}

/* Another task has its id, so it was gone by then, and a leader's threads with it. */
static void displace(struct task *task, u64 time)
{
	time = max(time, task->start_time);
	task_end(task, time, true);
	if (task == task->leader)
		task_end_others(task, time, true);
}

/* Enters the task among the holders of its id at a level, which are kept latest first. */
static bool index_id(struct model *model, struct task *task, const struct pidns *ns)
{
	struct task_id *id = &task->ids[ns->level];
	struct task *older = table_get_ptr(&model->by_id, id_key(ns, id->vtid));
	struct task *newer = NULL;

	while (older && older->start_time > task->start_time) {
		newer = older;
		older = older->ids[ns->level].older;
	}
	if (!newer && !table_put_ptr(&model->by_id, id_key(ns, id->vtid), task))
		return false;
	id->older = older;
	if (older)
		displace(older, task->start_time ? task->start_time - 1 : 0);
	if (newer) {
		newer->ids[ns->level].older = task;
		displace(task, newer->start_time - 1);
	}
	return true;
}

/* Gives the task its ids in its namespaces from @first_level down. */
static bool index_ids(struct model *model, struct task *task, const struct nsd_task *rec,
		      u32 first_level)
{
	for (struct pidns *ns = task->ns; ns && ns->level >= first_level; ns = ns->parent) {
		const struct nsd_level *level = record_level(rec, ns->level);
		struct task_id *id = &task->ids[ns->level];

		id->vpid = level->vpid;
		id->vtid = task == task->leader ? level->vpid : level->vtid;
		if (id->vtid > 0 && !index_id(model, task, ns))
			return false;
	}
	if (task->ids[task->ns->level].vtid == 1 && !task->ns->init)
		task->ns->init = task;
	return true;
}

/* Without start times, an id means its present holder unless the record tells of a birth. */
static bool same_without_start(const struct model *model, const struct task *task,
			       const struct reported_task *seen)
{
	const struct nsd_task *rec = seen->rec;

	if (!(rec->flags & NSD_TASK_NO_START))
		return seen->start_time <= task->seen;
	if (seen->id == NSD_FORK)
		return !(task->flags & NSD_TASK_NO_START) && task->ended == TIME_MAX &&
		       seen->time <= task->start_time + FORK_DELAY;
	if (task_held_until(task) == TIME_MAX)
		return true;
	return seen->id == NSD_RENAME || seen->id == NSD_EXIT || rec->state == 'Z' ||
	       rec->state == 'X' || (rec->flags & NSD_TASK_EXITING) ||
	       (model->in_dump && task->ended >= model->dump_started);
}

static struct task *find(const struct model *model, const struct reported_task *seen)
{
	struct task *task = table_get_ptr(&model->by_id, id_key(model->root, seen->tid));
	const struct nsd_task *rec = seen->rec;

	for (; task; task = task->ids[0].older) {
		u32 flags = task->flags | rec->flags;
		bool same_process = task_pid(task) == rec->pid;

		if (flags & NSD_TASK_NO_START)
			return same_process && same_without_start(model, task, seen) ? task : NULL;
		if (same_process && times_agree(task->start_time, seen->start_time, flags))
			return task;
		/* A thread in exec takes its leader's start time just before its id. */
		if (same_process && task != task->leader && task->ended == TIME_MAX &&
		    seen->start_time == task->leader->start_time)
			return task;
		if (task->start_time < seen->start_time)
			break;
	}
	return NULL;
}

static u64 start_of(const struct model *model, const struct reported_task *seen)
{
	const struct task *previous;

	if (!(seen->rec->flags & NSD_TASK_NO_START))
		return seen->start_time;
	if (seen->id == NSD_FORK)
		return seen->time;
	previous = model_last_holder(model, model->root, seen->tid, TIME_MAX);
	if (!previous)
		return 0;
	return task_held_until(previous) < seen->time ? task_held_until(previous) + 1 : seen->time;
}

/* A thread is in its leader's namespace, as far down as the record knows its ids. */
static struct pidns *ns_of(struct model *model, const struct nsd_task *rec, struct task *leader)
{
	if (!leader)
		return pidns_of_process(model, rec);
	return (struct pidns *)pidns_ancestor(leader->ns,
					      min(leader->ns->level, rec->nr_levels - 1U));
}

/* @leader is NULL for a new process. */
static struct task *create(struct model *model, const struct reported_task *seen,
			   struct task *leader)
{
	const struct nsd_task *rec = seen->rec;
	struct pidns *ns = ns_of(model, rec, leader);
	/* A task whose inner ids are not known may yet learn them. */
	unsigned int nr_ids = rec->flags & NSD_TASK_NO_INNER ? NSD_MAX_LEVELS : rec->nr_levels;
	struct task *task = ns ? task_alloc(nr_ids, !leader) : NULL;

	if (!task || !vec_push(&model->tasks, task)) {
		task_free(task);
		return NULL;
	}
	task->ns = ns;
	task->flags = (u16)((rec->flags & TASK_SOURCE_FLAGS) | TASK_INFERRED);
	task->start_time = start_of(model, seen);
	task->seen = seen->time;
	if (leader) {
		task->leader = leader;
		task->process = leader->process;
		task->next_thread = leader->next_thread;
		leader->next_thread = task;
	}
	count_live(task);
	if (!index_ids(model, task, rec, 0))
		return NULL;
	samples_adopt(model, task);
	return task;
}

/* Takes from a better source what the task's first one did not know. */
static bool complete(struct model *model, struct task *task, const struct reported_task *seen)
{
	const struct task *older = task->ids[0].older;
	const struct nsd_task *rec = seen->rec;
	u32 gained = task->flags & ~rec->flags;
	struct pidns *ns;

	if ((gained & NSD_TASK_NO_START) && (!older || older->start_time < seen->start_time)) {
		task->start_time = seen->start_time;
		task->start_boottime = seen->tid == rec->tid ? rec->start_boottime : 0;
		task->flags ^= NSD_TASK_NO_START;
		task->flags |= rec->flags & NSD_TASK_COARSE_START;
	}
	if (!(gained & NSD_TASK_NO_INNER) || task->ns != model->root || task->ended != TIME_MAX)
		return true;
	ns = ns_of(model, rec, task == task->leader ? NULL : task->leader);
	if (!ns)
		return false;
	if (task == task->leader) {
		pidns_enter(ns);
		pidns_leave(task->ns, seen->time);
	}
	task->ns = ns;
	task->flags ^= NSD_TASK_NO_INNER;
	return index_ids(model, task, rec, 1);
}

static struct task *find_or_create(struct model *model, const struct reported_task *seen,
				   struct task *leader)
{
	struct task *task = find(model, seen);

	if (!task)
		return create(model, seen, leader);
	return complete(model, task, seen) ? task : NULL;
}

struct task *task_identify(struct model *model, const struct nsd_task *rec, u16 id, u64 time)
{
	struct reported_task seen = {
		.rec = rec, .time = time, .start_time = rec->start_time, .tid = rec->tid, .id = id
	};
	struct reported_task through = { .rec = rec,
					 .time = time,
					 .start_time = rec->pid_start_time,
					 .tid = rec->pid,
					 .id = id };
	struct task *leader = NULL;

	if (rec->tid != rec->pid) {
		/* The birth of a thread is not that of its leader. */
		through.id = id == NSD_FORK ? NSD_TASK : id;
		leader = find_or_create(model, &through, NULL);
		if (!leader)
			return NULL;
	}
	return find_or_create(model, &seen, leader);
}
