// SPDX-License-Identifier: LGPL-2.1-or-later
/* The whole selection at once: namespace, chosen tasks and window. */
#include "model/scope.h"

static bool is_in_window(const struct scope *scope, const struct task *task)
{
	if (task->start_time <= scope_end(scope) && task_held_until(task) >= scope->since)
		return true;
	/* A task runs on after its exit event, and the model has only the window's samples. */
	for (const struct task *at = task; at; at = task == task->leader ? at->next_thread : NULL)
		if (at->samples)
			return true;
	return false;
}

bool scope_contains(const struct model *model, const struct scope *scope,
		    const struct task_state *state)
{
	return (state->since <= scope_end(scope) || !state->older) &&
	       is_in_window(scope, state->task) && scope_namespace(model, scope, state) &&
	       scope_chooses(model, scope, state->task);
}

bool scope_contains_process(const struct model *model, const struct scope *scope,
			    const struct task *leader, u64 time)
{
	bool by_thread = scope->choice && scope->choice->names.len;

	for (const struct task *task = leader; task; task = by_thread ? task->next_thread : NULL)
		if (scope_contains(model, scope, task_state_at(task, min(time, scope_end(scope)))))
			return true;
	return false;
}

bool scope_holds(const struct model *model, const struct scope *scope, const struct task *task,
		 u64 time)
{
	return scope->since <= time && time <= scope_end(scope) &&
	       scope_contains(model, scope, task_state_at(task, time));
}

bool scope_shows(const struct model *model, const struct scope *scope, const struct task *task,
		 u64 time)
{
	return (scope_shows_ended(scope, time) || task_shown_at(task, time)) &&
	       scope_contains(model, scope, task_state_at(task, min(time, scope_end(scope))));
}

struct window scope_window(const struct model *model, const struct scope *scope)
{
	u64 first = model->info.first_time, last = max(first, model->info.last_time);
	u64 since = min(max(scope->since, first), last);

	return (struct window){ since, max(since, min(scope_end(scope), last)) };
}
