// SPDX-License-Identifier: LGPL-2.1-or-later
/* Forgetting the distant past. */
#include <string.h>

#include "model/internal.h"

/* Replacing an entry never fails. */
static void replace_head(struct table *table, u64 key, void *head)
{
	if (!head || !table_put_ptr(table, key, head))
		table_remove(table, key);
}

static void unindex_task(struct model *model, struct task *task)
{
	for (struct pidns *ns = task->ns; ns; ns = ns->parent) {
		const struct task_id *id = &task->ids[ns->level];
		struct task *newer = table_get_ptr(&model->by_id, id_key(ns, id->vtid));

		if (ns->init == task)
			ns->init = NULL;
		if (newer == task) {
			replace_head(&model->by_id, id_key(ns, id->vtid), id->older);
			continue;
		}
		while (newer && newer->ids[ns->level].older != task)
			newer = newer->ids[ns->level].older;
		if (newer)
			newer->ids[ns->level].older = id->older;
	}
}

static void unindex_namespace(struct model *model, const struct pidns *ns)
{
	struct pidns *newer = table_get_ptr(&model->by_inum, ns->inum);

	if (newer == ns) {
		replace_head(&model->by_inum, ns->inum, ns->older);
		return;
	}
	while (newer && newer->older != ns)
		newer = newer->older;
	if (newer)
		newer->older = ns->older;
}

static void drop_ended_threads(struct task *leader, u64 time)
{
	struct task **link = &leader->next_thread;

	while (*link) {
		if ((*link)->ended < time)
			*link = (*link)->next_thread;
		else
			link = &(*link)->next_thread;
	}
}

static void prune_tasks(struct model *model, u64 time)
{
	size_t kept = 0;

	vec_for_each(task, &model->tasks)
		if (*task == (*task)->leader)
			drop_ended_threads(*task, time);
	vec_for_each(it, &model->tasks) {
		struct task *task = *it;

		/* A leader goes only when all of its threads do. */
		if (task_held_until(task) < time && (task != task->leader || !task->next_thread)) {
			unindex_task(model, task);
			task_free(task);
			continue;
		}
		task_forget_history(task, time);
		for (struct pidns *ns = task->ns; ns && !ns->in_use; ns = ns->parent)
			ns->in_use = true;
		model->tasks.at[kept++] = task;
	}
	model->tasks.len = kept;
}

static void prune_namespaces(struct model *model)
{
	size_t kept = 0;

	vec_for_each(it, &model->namespaces) {
		struct pidns *ns = *it;

		if (ns->in_use || ns == model->root) {
			ns->in_use = false;
			model->namespaces.at[kept++] = ns;
		} else {
			unindex_namespace(model, ns);
			free(ns);
		}
	}
	model->namespaces.len = kept;
}

static void prune_placeholders(struct model *model, u64 time)
{
	size_t kept = 0;

	vec_for_each(it, &model->placeholders) {
		struct task *task = *it;

		if (task == model->idle || (task->seen >= time && !task->same_as)) {
			model->placeholders.at[kept++] = task;
			continue;
		}
		if (table_get_ptr(&model->placeholders_by_tid, (u32)task_tid(task)) == task)
			table_remove(&model->placeholders_by_tid, (u32)task_tid(task));
		task_free(task);
	}
	model->placeholders.len = kept;
}

void model_prune(struct model *model, u64 time)
{
	prune_placeholders(model, time);
	prune_tasks(model, time);
	prune_namespaces(model);
	containers_prune(model, time);
	clocks_prune(model, time);
}
