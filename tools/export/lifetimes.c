// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/lifetimes.h"

#include "export/export.h"

static struct lifetime clamp_life(const struct lifetimes *lifetimes, u64 start, u64 end)
{
	struct lifetime life = { .born = start > lifetimes->first, .ended = end <= lifetimes->end };
	const struct gap *gap = model_gap_at(lifetimes->model, end);

	/* It is drawn for as long as it is known to have lived. */
	end = gap ? gap->last_seen : end;
	life.from = min(max(start, lifetimes->first), lifetimes->last);
	life.to = max(min(end, lifetimes->last), life.from);
	return life;
}

u64 lifetimes_clock(const struct lifetimes *lifetimes, u64 time)
{
	return export_follows_wall(lifetimes->model) ?
		       model_follow_wall(lifetimes->model, lifetimes->first, time) :
		       time;
}

struct lifetime *lifetimes_find(const struct lifetimes *lifetimes, const struct task *task)
{
	u64 number = table_get(&lifetimes->by_task, (uintptr_t)task);

	return number ? &lifetimes->list.at[number - 1] : NULL;
}

static bool add_one(struct lifetimes *lifetimes, const struct task_state *state)
{
	const struct task *task = state->task;
	struct lifetime life;

	if (lifetimes_find(lifetimes, task))
		return true;
	life = clamp_life(lifetimes, task->start_time, task_held_until(task));
	/* All that is known of such a task is when it was sampled, and when its threads lived. */
	if (task->flags & TASK_UNSEEN)
		life = (struct lifetime){ .from = lifetimes->last, .to = lifetimes->first };
	life.task = task;
	life.state = state;
	return vec_push(&lifetimes->list, life) &&
	       table_put(&lifetimes->by_task, (uintptr_t)task, lifetimes->list.len);
}

static bool add_tasks(struct lifetimes *lifetimes, const struct profile *profile)
{
	vec_for_each(task, &profile->model->tasks) {
		const struct task_state *state = (*task)->state;

		while (state && !scope_contains(profile->model, &profile->scope, state))
			state = state->older;
		if (state && !add_one(lifetimes, state))
			return false;
	}
	vec_for_each(stack, &profile->stacks)
		if (!add_one(lifetimes, stack->state))
			return false;
	for (size_t i = 0; i < lifetimes->list.len; i++)
		if (!add_one(lifetimes, lifetimes->list.at[i].task->leader->state))
			return false;
	return true;
}

static void widen(struct lifetime *life, u64 from, u64 to)
{
	life->from = min(life->from, from);
	life->to = max(life->to, to);
}

static int by_birth(const void *left, const void *right)
{
	const struct lifetime *a = left, *b = right;
	bool a_leads = a->task == a->task->leader, b_leads = b->task == b->task->leader;

	if (a->from != b->from)
		return compare(a->from, b->from);
	if (a_leads != b_leads)
		return compare(b_leads, a_leads);
	if (a->task->start_time != b->task->start_time)
		return compare(a->task->start_time, b->task->start_time);
	return compare(task_tid(a->task), task_tid(b->task));
}

struct error *lifetimes_collect(struct lifetimes *lifetimes, const struct profile *profile)
{
	struct window window = scope_window(profile->model, &profile->scope);

	lifetimes->model = profile->model;
	lifetimes->first = window.since;
	lifetimes->last = window.until;
	lifetimes->end = scope_end(&profile->scope);
	if (profile->samples.len) {
		lifetimes->first = min(lifetimes->first, profile->samples.at[0].time);
		lifetimes->last =
			max(lifetimes->last, profile->samples.at[profile->samples.len - 1].time);
	}
	if (!add_tasks(lifetimes, profile))
		return error_oom();
	/* A task runs on for a moment after its exit event. */
	vec_for_each(sample, &profile->samples)
		widen(lifetimes_find(lifetimes, profile->stacks.at[sample->stack].state->task),
		      sample->time, sample->time);
	vec_for_each(life, &lifetimes->list)
		widen(lifetimes_find(lifetimes, life->task->leader), life->from, life->to);
	vec_for_each(life, &lifetimes->list)
		life->from = min(life->from, life->to);
	vec_sort(&lifetimes->list, by_birth);
	for (size_t i = 0; i < lifetimes->list.len; i++)
		if (!table_put(&lifetimes->by_task, (uintptr_t)lifetimes->list.at[i].task, i + 1))
			return error_oom();
	return NULL;
}

void lifetimes_deinit(struct lifetimes *lifetimes)
{
	vec_deinit(&lifetimes->list);
	table_deinit(&lifetimes->by_task);
}

struct lifetime lifetimes_of_namespace(const struct lifetimes *lifetimes, const struct pidns *ns)
{
	return clamp_life(lifetimes, ns->start_time, ns->ended);
}
