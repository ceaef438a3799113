// SPDX-License-Identifier: LGPL-2.1-or-later
/* What dumps and lifecycle events do to tasks, and which wins when they race. */
#include "model/internal.h"

static bool is_exiting(const struct nsd_task *rec)
{
	return (rec->flags & NSD_TASK_EXITING) || rec->state == 'Z' || rec->state == 'X';
}

/* The walk may have read the task before an event that is stamped earlier than its record. */
static bool may_predate_event(const struct model *model, const struct task *task)
{
	return model->in_dump && !(task->flags & TASK_INFERRED) &&
	       task->seen >= model->dump_started;
}

/*
 * Whether a task that had ended was running when it was read, at @read_from or later. Then a thread
 * whose exec was lost took its place, or its end was a wrong guess.
 */
static bool was_running_after_end(const struct model *model, const struct task *task,
				  const struct nsd_task *rec, u64 read_from)
{
	return task->ended < read_from && !task->process->dead && !is_exiting(rec) &&
	       model_last_holder(model, model->root, rec->tid, TIME_MAX) == task &&
	       model_last_holder(model, model->root, rec->pid, TIME_MAX) == task->leader;
}

static bool predates_exec(const struct task *task)
{
	return task != task->leader && task->start_time < task->process->last_exec &&
	       !(task->flags & (NSD_TASK_NO_START | NSD_TASK_COARSE_START));
}

static void apply_exit(struct task *task, const struct nsd_exit *exit)
{
	task_end(task, exit->header.timestamp, false);
	ending_apply(task, exit);
	/* Only the events of the module and BPF are sure to say so. */
	if ((exit->flags & NSD_EXIT_GROUP_DEAD) || task->process->dead ||
	    (!exit->seq && !task->process->live_threads))
		task->process->end_reports++;
	if (!(exit->flags & NSD_EXIT_GROUP_DEAD))
		return;
	task->process->dead = true;
	/* Their own events may follow. A leader that was a zombie all along has none. */
	task_end_others(task, exit->header.timestamp, true);
}

/* A new process has its creator's arguments until it calls exec. */
static bool inherit_cmdline(const struct model *model, struct task *task,
			    const struct nsd_fork *fork)
{
	u64 time = fork->header.timestamp;
	const struct task *creator = model_last_holder(model, model->root, fork->creator_pid, time);
	const char *cmdline = creator ? task_state_at(creator, time)->cmdline : NULL;

	return task != task->leader || !cmdline || task->state->cmdline ||
	       task_held_until(creator) < time || replace_text(&task->state->cmdline, cmdline);
}

/* A process moves with one event, about one of its threads. */
static bool move_threads(struct task *task, const struct nsd_cgroup_move *move)
{
	const struct nsd_task change = { .uid = NSD_UID_UNKNOWN,
					 .cgroup_id = record_task(&move->header)->cgroup_id,
					 .flags = NSD_TASK_NO_START };

	if (!(move->flags & NSD_MOVE_PROCESS))
		return true;
	for (struct task *thread = task->leader; thread; thread = thread->next_thread)
		if (thread != task && thread->ended == TIME_MAX &&
		    !(thread->flags & TASK_INFERRED) &&
		    !task_update_state(thread, &change, NULL, move->header.timestamp))
			return false;
	return true;
}

static bool apply_task(struct model *model, const struct nsd_header *event,
		       const struct nsd_task *rec)
{
	const char *filename = NULL;
	u64 time = event->timestamp;
	struct task *task;

	if (rec->tid <= 0 || rec->pid <= 0)
		return true;
	task = task_identify(model, rec, event->id, time);
	if (!task)
		return false;
	switch (event->id) {
	case NSD_TASK:
		if (was_running_after_end(model, task, rec,
					  model->in_dump ? model->dump_started : time))
			task_revive(task);
		if (may_predate_event(model, task))
			return true;
		/* The walk read this thread before an exec that took it away without an exit. */
		if (task->ended == TIME_MAX && predates_exec(task))
			task_end(task, task->process->last_exec, false);
		break;
	case NSD_REFRESH:
		if (was_running_after_end(model, task, rec, time))
			task_revive(task);
		break;
	case NSD_EXEC:
		/* If another thread called it, the leader has exited and that thread never will. */
		filename = record_text(event, record_as(event, nsd_exec)->filename);
		if (model_last_holder(model, model->root, rec->tid, TIME_MAX) == task)
			task_revive(task);
		task_end_others(task, time, false);
		task->process->last_exec = time;
		task->process->earlier_peak = record_as(event, nsd_exec)->earlier_peak;
		break;
	case NSD_FORK:
		if (task == task->leader)
			task->process->earlier_peak = 0;
		break;
	case NSD_CGROUP_MOVE:
		if (!move_threads(task, record_as(event, nsd_cgroup_move)))
			return false;
		break;
	case NSD_EXIT:
		apply_exit(task, record_as(event, nsd_exit));
		break;
	default:
		break;
	}
	task->seen = time;
	return task_update_state(task, rec, filename, time) &&
	       (event->id != NSD_FORK ||
		inherit_cmdline(model, task, record_as(event, nsd_fork))) &&
	       (task != task->leader || cgroup_follow(model, task, time)) &&
	       task_update_parent(model, task, rec, time);
}

static void apply_gone(struct model *model, s32 tid, u64 time)
{
	struct task *task = (struct task *)model_last_holder(model, model->root, tid, time);

	if (!task)
		return;
	task_end(task, time, true);
	if (task == task->leader)
		task_end_others(task, time, true);
}

/* By when a task had ended that the dump which ends at @time did not see. */
static u64 gone_by(const struct model *model, const struct task *task, u64 time)
{
	for (size_t i = model->gaps.len; i-- && model->gaps.at[i].from >= task->seen;)
		if (!model->gaps.at[i].asleep)
			return model->gaps.at[i].to;
	return time;
}

/* Whatever a whole dump did not see has ended, although its exit was missed. */
static void finish_dump(struct model *model, u64 time)
{
	if (!model->in_dump)
		return;
	model->in_dump = false;
	model->undumped_since = 0;
	model->info.dumps++;
	vec_for_each(it, &model->tasks) {
		struct task *task = *it;

		if (task->ended == TIME_MAX && task->seen < model->dump_started)
			task_end(task, gone_by(model, task, time), true);
	}
}

bool lifecycle_apply(struct model *model, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);

	switch (rec->id) {
	case NSD_DUMP_START:
		model->dump_started = rec->timestamp;
		model->in_dump = true;
		break;
	case NSD_DUMP_END:
		finish_dump(model, rec->timestamp);
		break;
	case NSD_REFRESH:
		if (!task)
			apply_gone(model, record_as(rec, nsd_refresh)->tid, rec->timestamp);
		break;
	case NSD_FORK:
	case NSD_EXEC:
	case NSD_RENAME:
	case NSD_CGROUP_MOVE:
	case NSD_EXIT:
	case NSD_PID_NS:
		model->info.events++;
		break;
	default:
		break;
	}
	return !task || apply_task(model, rec, task);
}
