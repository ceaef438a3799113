// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whom a sample belongs to. */
#include "model/internal.h"

/* A task is still sampled after its exit event, for as long as it takes to free its memory. */
#define LONGEST_EXIT (60 * NSEC_PER_SEC)
/* After a loss, somebody unseen may have taken the id. */
#define LONGEST_EXIT_AFTER_LOSS (10 * NSEC_PER_MSEC)

struct task *placeholder_create(struct model *model, s32 tid, s32 pid)
{
	struct task *task = task_alloc(1, true);

	if (!task || !vec_push(&model->placeholders, task)) {
		task_free(task);
		return NULL;
	}
	task->ns = model->root;
	task->flags = TASK_UNSEEN | NSD_TASK_NO_START | NSD_TASK_NO_INNER;
	task->ids[0].vtid = tid;
	task->ids[0].vpid = pid;
	return task;
}

static bool pids_agree(const struct task *task, s32 pid)
{
	return pid <= 0 || pid == task_pid(task) || (task->flags & NSD_TASK_NO_START);
}

static struct task *owner(const struct model *model, const struct nsd_sample *sample)
{
	u64 time = sample->header.timestamp;
	const struct task *task;
	u64 until;

	if (!sample->tid && !(model->info.flags & NSD_STREAM_SCOPED))
		return model->idle;
	task = model_last_holder(model, model->root, sample->tid, time);
	if (!task || !pids_agree(task, sample->pid))
		return NULL;
	until = task_held_until(task);
	if (time > until &&
	    time - until > (model->last_loss >= until ? LONGEST_EXIT_AFTER_LOSS : LONGEST_EXIT))
		return NULL;
	return (struct task *)task;
}

static struct task *placeholder_of(struct model *model, const struct nsd_sample *sample)
{
	struct task *task = table_get_ptr(&model->placeholders_by_tid, (u32)sample->tid);

	if (task)
		return task;
	task = placeholder_create(model, sample->tid, sample->pid);
	if (!task || !table_put_ptr(&model->placeholders_by_tid, (u32)sample->tid, task))
		return NULL;
	task->seen = sample->header.timestamp;
	return task;
}

struct error *model_apply_sample(struct model *model, const struct nsd_sample *sample,
				 const struct task_state **state)
{
	struct task *task = owner(model, sample) ?: placeholder_of(model, sample);

	if (!task)
		return error_oom();
	task->samples++;
	model->info.samples++;
	task->period += sample_weight(sample);
	model->info.period += sample_weight(sample);
	if (task->flags & TASK_UNSEEN) {
		model->info.unmatched_samples++;
		model->info.unmatched_period += sample_weight(sample);
	}
	model_note_time(model, sample->header.timestamp);
	*state = task_state_at(task, sample->header.timestamp);
	return NULL;
}

void samples_adopt(struct model *model, struct task *task)
{
	struct task *placeholder = table_get_ptr(&model->placeholders_by_tid, (u32)task_tid(task));

	if (!placeholder)
		return;
	table_remove(&model->placeholders_by_tid, (u32)task_tid(task));
	if (task->start_time > placeholder->seen || !pids_agree(task, task_pid(placeholder)))
		return;
	placeholder->same_as = task;
	task->samples += placeholder->samples;
	task->period += placeholder->period;
	model->info.unmatched_samples -= placeholder->samples;
	model->info.unmatched_period -= placeholder->period;
}

const struct task_state *model_settle(const struct task_state *state)
{
	return state->task->same_as ? task_state_at(state->task->same_as, 0) : state;
}
