// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which processes are the recorder's own. */
#include "base/text.h"
#include "model/model.h"

/* A helper's parser is the deepest. The bound also ends a cycle of parents in a damaged file. */
#define MAX_GENERATIONS 4

/*
 * Descent without an exec decides. The name only rules out those whose exec came before the stream,
 * such as the children that a shell had when it became the recorder.
 */
static bool may_be_own(const struct task *leader)
{
	return !leader->process->last_exec && text_skip_prefix(leader->state->name, "nsdump");
}

static bool is_recorder(const struct model *model, const struct task *task)
{
	s32 pid = model->info.recorder_pid;

	vec_for_each(gap, &model->gaps) {
		if (!gap->recorder_pid)
			continue;
		if (task == model_last_holder(model, model->root, pid, gap->from))
			return true;
		pid = gap->recorder_pid;
	}
	return task == model_last_holder(model, model->root, pid, TIME_MAX);
}

const struct task *model_recorder_of(const struct model *model, const struct task *task)
{
	if (model->info.recorder_pid <= 0 || task == model->idle || task->flags & TASK_UNSEEN)
		return NULL;
	task = task->leader;
	for (int i = 0; task && i < MAX_GENERATIONS && may_be_own(task); i++) {
		/* The first parent: a parser can outlive its helper. */
		task = model_parent(model, task, task->start_time);
		if (task && is_recorder(model, task))
			return task;
	}
	return NULL;
}
