// SPDX-License-Identifier: LGPL-2.1-or-later
/* What dumps and lifecycle events do to tasks, and which wins when they race. */
#include "model/internal.h"

static bool on_its_way_out(const struct nsd_task *rec)
{
	return (rec->flags & NSD_TASK_EXITING) || rec->state == 'Z' || rec->state == 'X';
}

/* The walk may have read the task before an event that is stamped earlier than its record. */
static bool outrun_by_event(const struct model *model, const struct task *task)
{
	return model->in_dump && !(task->flags & TASK_INFERRED) &&
	       task->seen >= model->dump_started;
}

/* A task that lives on after its exit was taken over by a thread whose exec was lost. */
static bool lives_on(const struct model *model, const struct task *task, const struct nsd_task *rec)
{
	const struct task *holder = model_last_holder(model, model->root, rec->tid, TIME_MAX);

	return holder == task && !on_its_way_out(rec) &&
	       (task == task->leader || task->process->ended == TIME_MAX);
}

static void apply_exit(struct task *task, const struct nsd_exit *exit)
{
	task_end(task, exit->header.timestamp, false);
	/* Their own events may follow. A leader that was a zombie all along has none. */
	if (exit->flags & NSD_EXIT_GROUP_DEAD)
		task_end_others(task, exit->header.timestamp, true);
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
		if (outrun_by_event(model, task))
			return true;
		/* fall through */
	case NSD_REFRESH:
		if (task->ended != TIME_MAX && lives_on(model, task, rec))
			task_revive(task);
		break;
	case NSD_EXEC:
		/* If another thread called it, the leader has exited and that thread never will. */
		filename = record_text(event, record_as(event, nsd_exec)->filename);
		if (model_last_holder(model, model->root, rec->tid, TIME_MAX) == task)
			task_revive(task);
		task_end_others(task, time, false);
		break;
	case NSD_EXIT:
		apply_exit(task, record_as(event, nsd_exit));
		break;
	default:
		break;
	}
	task->seen = time;
	return task_update_state(task, rec, filename, time) &&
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

/* Whatever a whole dump did not see has ended, although its exit was missed. */
static void finish_dump(struct model *model, u64 time)
{
	if (!model->in_dump)
		return;
	model->in_dump = false;
	model->info.dumps++;
	vec_for_each(it, &model->tasks) {
		struct task *task = *it;

		if (task->ended == TIME_MAX && task->seen < model->dump_started)
			task_end(task, time, true);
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
	case NSD_EXIT:
	case NSD_PID_NS:
		model->info.events++;
		break;
	default:
		break;
	}
	return !task || apply_task(model, rec, task);
}
