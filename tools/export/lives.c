// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/lives.h"

static struct life clamp_life(const struct lives *lives, u64 start, u64 end)
{
	struct life life = { .born = start > lives->first, .ended = end != TIME_MAX };

	life.from = min(max(start, lives->first), lives->last);
	life.to = max(min(end, lives->last), life.from);
	return life;
}

static struct life *find(const struct lives *lives, const struct task *task)
{
	u64 number = table_get(&lives->by_task, (uintptr_t)task);

	return number ? &lives->list.at[number - 1] : NULL;
}

static bool add_one(struct lives *lives, const struct task_state *state)
{
	const struct task *task = state->task;
	struct life life;

	if (find(lives, task))
		return true;
	life = clamp_life(lives, task->start_time, task_held_until(task));
	/* All that is known of such a task is when it was sampled, and when its threads lived. */
	if (task->flags & TASK_UNSEEN)
		life = (struct life){ .from = lives->last, .to = lives->first };
	life.task = task;
	life.state = state;
	return vec_push(&lives->list, life) &&
	       table_put(&lives->by_task, (uintptr_t)task, lives->list.len);
}

static bool add_tasks(struct lives *lives, const struct profile *profile)
{
	vec_for_each(task, &profile->model->tasks) {
		const struct task_state *state = (*task)->state;

		while (state && !scope_contains(profile->model, &profile->scope, state))
			state = state->older;
		if (state && !add_one(lives, state))
			return false;
	}
	vec_for_each(stack, &profile->stacks)
		if (!add_one(lives, stack->state))
			return false;
	for (size_t i = 0; i < lives->list.len; i++)
		if (!add_one(lives, lives->list.at[i].task->leader->state))
			return false;
	return true;
}

static void widen(struct life *life, u64 from, u64 to)
{
	life->from = min(life->from, from);
	life->to = max(life->to, to);
}

static int by_birth(const void *left, const void *right)
{
	const struct life *a = left, *b = right;
	bool a_leads = a->task == a->task->leader, b_leads = b->task == b->task->leader;

	if (a->from != b->from)
		return compare(a->from, b->from);
	if (a_leads != b_leads)
		return compare(b_leads, a_leads);
	if (a->task->start_time != b->task->start_time)
		return compare(a->task->start_time, b->task->start_time);
	return compare(task_tid(a->task), task_tid(b->task));
}

struct error *lives_collect(struct lives *lives, const struct profile *profile)
{
	lives->first = profile->model->info.first_time;
	lives->last = max(lives->first, profile->model->info.last_time);
	if (profile->samples.len) {
		lives->first = min(lives->first, profile->samples.at[0].time);
		lives->last = max(lives->last, profile->samples.at[profile->samples.len - 1].time);
	}
	if (!add_tasks(lives, profile))
		return error_oom();
	/* A task runs on for a moment after its exit event. */
	vec_for_each(sample, &profile->samples)
		widen(find(lives, profile->stacks.at[sample->stack].state->task), sample->time,
		      sample->time);
	vec_for_each(life, &lives->list)
		widen(find(lives, life->task->leader), life->from, life->to);
	vec_for_each(life, &lives->list)
		life->from = min(life->from, life->to);
	vec_sort(&lives->list, by_birth);
	for (size_t i = 0; i < lives->list.len; i++)
		if (!table_put(&lives->by_task, (uintptr_t)lives->list.at[i].task, i + 1))
			return error_oom();
	return NULL;
}

void lives_deinit(struct lives *lives)
{
	vec_deinit(&lives->list);
	table_deinit(&lives->by_task);
}

const struct life *lives_find(const struct lives *lives, const struct task *task)
{
	return find(lives, task);
}

struct life lives_of_namespace(const struct lives *lives, const struct pidns *ns)
{
	return clamp_life(lives, ns->start_time, ns->ended);
}
