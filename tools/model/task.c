// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/task.h"

const struct task_state *task_state_at(const struct task *task, u64 time)
{
	const struct task_state *state = task->state;

	while (state->older && state->since > time)
		state = state->older;
	return state;
}

const struct parentage *task_parentage_at(const struct task *task, u64 time)
{
	const struct parentage *parentage = task->process->parentage;

	while (parentage->older && parentage->since > time)
		parentage = parentage->older;
	return parentage;
}

s32 task_vppid(const struct task *task, u32 level, u64 time)
{
	return task_parentage_at(task, time)->vppid[level];
}

const struct pidns *pidns_ancestor(const struct pidns *ns, u32 level)
{
	while (ns->level > level)
		ns = ns->parent;
	return ns->level == level ? ns : NULL;
}

const struct task_id *task_ids_in(const struct task *task, const struct pidns *ns)
{
	return pidns_ancestor(task->ns, ns->level) == ns ? &task->ids[ns->level] : NULL;
}

const char *container_label(const struct container *container)
{
	return *container->name ? container->name : container->id;
}
