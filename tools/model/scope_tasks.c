// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope_tasks.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/hash.h"
#include "base/slice.h"
#include "base/text.h"
#include "model/scope.h"

enum descent {
	DESCENT_UNKNOWN,
	DESCENT_OUTSIDE,
	DESCENT_INSIDE
};

static bool parse_pid(char *text, u64 *pid)
{
	u64 inner;

	if (!text_parse_u64(strsep(&text, "/"), INT32_MAX, pid) || !*pid)
		return false;
	while (text)
		if (!text_parse_u64(strsep(&text, "/"), INT32_MAX, &inner))
			return false;
	return true;
}

struct error *task_choice_add_pids(struct task_choice *choice, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy, *word;
	u64 pid;

	if (!copy)
		return error_oom();
	/* pidof and pgrep put spaces and newlines between them. */
	while ((word = strsep(&rest, ", \t\r\n"))) {
		if (*word && !parse_pid(word, &pid))
			return error_new(EINVAL, "'%s' is not a list of pids, such as 464,470",
					 list);
		if (*word && !vec_push(&choice->pids, (s32)pid))
			return error_oom();
	}
	return choice->pids.len ? NULL : error_new(EINVAL, "no pid is given");
}

static bool add_name(struct task_choice *choice, struct slice name)
{
	char *copy = strndup(name.at, name.len);

	if (copy && vec_push(&choice->names, copy))
		return true;
	free(copy);
	return false;
}

struct error *task_choice_add_names(struct task_choice *choice, const char *list)
{
	if (!*list)
		return error_new(EINVAL, "no name is given");
	/* A name can have a comma in it, or end with a space. */
	if (!add_name(choice, slice_of(list)))
		return error_oom();
	for (const char *at = list, *end; *at; at = end + !!*end) {
		struct slice name;

		end = strchrnul(at, ',');
		name = slice_trim(slice_between(at, end));
		if (name.len && !add_name(choice, name))
			return error_oom();
	}
	return NULL;
}

void task_choice_deinit(struct task_choice *choice)
{
	vec_for_each(name, &choice->names)
		free(*name);
	vec_deinit(&choice->names);
	vec_deinit(&choice->pids);
	table_deinit(&choice->descent);
}

/* The kernel keeps the first 15 bytes of a name. */
static bool name_fits(const struct task_choice *choice, const char *name)
{
	vec_for_each(wanted, &choice->names)
		if (!strncmp(*wanted, name, NSD_COMM_LEN - 1) || !fnmatch(*wanted, name, 0))
			return true;
	return false;
}

/* Its first parent, so that an orphan stays in its family. */
static const struct task *creator(const struct model *model, const struct task *leader)
{
	return model_parent(model, leader, 0);
}

/* Every task is born with the name of the thread that made it. */
static bool is_inherited(const struct model *model, const struct task_state *state)
{
	const struct task *task = state->task, *maker;

	if (state->filename || task->start_time <= model->info.first_time ||
	    strcmp(state->name, task_state_at(task, 0)->name) != 0)
		return false;
	maker = task == task->leader ? creator(model, task) : task->leader;
	for (; maker; maker = maker->next_thread)
		if (maker != task &&
		    !strcmp(task_state_at(maker, task->start_time)->name, state->name))
			return true;
	return false;
}

/* A task that dropped the name that it inherited was not that program. */
static bool is_called(const struct model *model, const struct task_choice *choice,
		      const struct task *task)
{
	for (const struct task_state *state = task->state; state; state = state->older)
		if (*state->name && name_fits(choice, state->name) &&
		    (state == task->state || !is_inherited(model, state)))
			return true;
	return false;
}

bool scope_has_pid(const struct model *model, const struct scope *scope, const struct task *task,
		   s32 pid)
{
	const struct pidns *ns;

	if (!scope_is_narrow(scope))
		return task_pid(task) == pid;
	ns = scope_namespace(model, scope, task->leader->state);
	return ns && (task_pid(task) == pid ||
		      (ns->level <= task->ns->level && task->ids[ns->level].vpid == pid));
}

static bool is_listed(const struct model *model, const struct scope *scope,
		      const struct task *leader)
{
	vec_for_each(pid, &scope->choice->pids)
		if (scope_has_pid(model, scope, leader, *pid))
			return true;
	return false;
}

/* Not its address, which a later task can have. */
static u64 key_of(const struct task *leader)
{
	return hash_bytes(&leader->start_time, sizeof(leader->start_time), (u32)task_pid(leader));
}

static bool descends(const struct model *model, const struct scope *scope,
		     const struct task *leader)
{
	struct table *known = &scope->choice->descent;
	u64 descent = DESCENT_UNKNOWN;
	size_t steps = 0;

	/* The bound ends a cycle of parents in a damaged file. */
	for (const struct task *at = leader; at && !descent && steps <= model->tasks.len;
	     at = creator(model, at), steps++)
		descent = table_get(known, key_of(at))	      ?:
				  is_listed(model, scope, at) ? DESCENT_INSIDE :
								DESCENT_UNKNOWN;
	descent = descent ?: DESCENT_OUTSIDE;
	for (; steps && table_put(known, key_of(leader), descent); steps--)
		leader = creator(model, leader);
	return descent == DESCENT_INSIDE;
}

bool scope_chooses(const struct model *model, const struct scope *scope, const struct task *task)
{
	const struct task_choice *choice = scope->choice;

	if (!choice)
		return true;
	if (choice->names.len && !is_called(model, choice, task->leader) &&
	    !is_called(model, choice, task))
		return false;
	if (task->flags & TASK_UNSEEN)
		return !choice->pids.len || is_listed(model, scope, task);
	return !choice->pids.len || descends(model, scope, task->leader);
}

void scope_before_prune(const struct model *model, const struct scope *scope)
{
	struct table kept = { 0 };

	if (!scope->choice || !scope->choice->pids.len)
		return;
	vec_for_each(it, &model->tasks) {
		const struct task *task = *it;

		if (task == task->leader && descends(model, scope, task) &&
		    !table_put(&kept, key_of(task), DESCENT_INSIDE)) {
			table_deinit(&kept);
			return;
		}
	}
	table_deinit(&scope->choice->descent);
	scope->choice->descent = kept;
}
