// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who was who, when. Nothing here allocates or changes the model. */
#include <string.h>

#include "model/internal.h"

const struct task_state *task_state_at(const struct task *task, u64 time)
{
	const struct task_state *state = task->state;

	while (state->older && state->since > time)
		state = state->older;
	return state;
}

const struct task_state *task_state_renamed_from(const struct task_state *state)
{
	const struct task_state *older = state->older;

	while (older && (!*older->name || !strcmp(older->name, state->name)))
		older = older->older;
	return older;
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

static int by_ns_id(const void *id, const void *ns)
{
	return compare(*(const u32 *)id, (*(struct pidns *const *)ns)->id);
}

const struct pidns *model_namespace(const struct model *model, u32 ns_id)
{
	size_t count = min(model->namespaces.len, (size_t)ns_id);
	struct pidns *const *found;

	/* Until something is pruned, the last candidate is the one. */
	if (count && model->namespaces.at[count - 1]->id == ns_id)
		return model->namespaces.at[count - 1];
	found = bsearch(&ns_id, model->namespaces.at, count, sizeof(struct pidns *), by_ns_id);
	return found ? *found : NULL;
}

const struct task *model_last_holder(const struct model *model, const struct pidns *ns, s32 id,
				     u64 time)
{
	const struct task *task = table_get_ptr(&model->by_id, id_key(ns, id));

	while (task && task->start_time > time)
		task = task->ids[ns->level].older;
	return task;
}

size_t model_lookup(const struct model *model, const struct pidns *ns, s32 id, u64 from, u64 to,
		    const struct task **found, size_t max)
{
	const struct task *task = model_last_holder(model, ns, id, to);
	size_t count = 0;

	for (; task && task_held_until(task) >= from; task = task->ids[ns->level].older) {
		if (count < max)
			found[count] = task;
		count++;
	}
	return count;
}

bool meaning_add(struct meaning *meaning, const struct task *task, u64 from)
{
	const struct task *rival = meaning->task;
	bool ended = task_held_until(task) < from;

	if (task == rival || task_held_until(task) < grace_before(from) ||
	    (ended && (task->flags & TASK_RETIRED)))
		return false;
	if (rival && ended && (!meaning->ended || rival->start_time > task_held_until(task)))
		return false;
	if (!rival || (meaning->ended && (!ended || task->start_time > task_held_until(rival))))
		*meaning = (struct meaning){ .task = task, .ended = ended };
	meaning->count++;
	return true;
}

const struct task *model_parent(const struct model *model, const struct task *task, u64 time)
{
	const struct parentage *parentage = task_parentage_at(task, time);
	bool start_known = parentage->start_time != TIME_MAX;
	const struct task *parent;

	parent = model_last_holder(model, model->root, parentage->vppid[0],
				   start_known ? TIME_MAX : parentage->since);
	for (; parent && start_known; parent = parent->ids[0].older) {
		if (times_agree(parent->start_time, parentage->start_time,
				parent->flags | task->flags) ||
		    ((parent->flags & NSD_TASK_NO_START) && parent->start_time <= parentage->since))
			break;
		if (parent->start_time < parentage->start_time)
			return NULL;
	}
	return parent ? parent->leader : NULL;
}
