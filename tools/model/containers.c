// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which container a task or a namespace belongs to. */
#include <string.h>

#include "base/hash.h"
#include "model/internal.h"

static u64 identity(const char *runtime, const char *id)
{
	return hash_bytes(id, strlen(id), hash_bytes(runtime, strlen(runtime), 0));
}

static void container_free(struct container *container)
{
	free(container->runtime);
	free(container->id);
	free(container->name);
	free(container);
}

static struct container *container_create(struct model *model, const char *runtime, const char *id)
{
	struct container *container = calloc(1, sizeof(*container));

	if (!container)
		return NULL;
	container->runtime = strdup(runtime);
	container->id = strdup(id);
	container->name = strdup("");
	if (!container->runtime || !container->id || !container->name ||
	    !vec_push(&model->containers, container)) {
		container_free(container);
		return NULL;
	}
	if (*id && !table_put_ptr(&model->by_container_id, identity(runtime, id), container))
		return NULL;
	return container;
}

bool containers_apply(struct model *model, const struct nsd_container *rec)
{
	const char *runtime = record_text(rec, rec->runtime);
	const char *name = record_text(rec, rec->name);
	const char *id = record_text(rec, rec->id);
	struct container *container = NULL;
	struct pidns *ns = NULL;

	if (!rec->cgroup_id)
		ns = pidns_find(model, rec->ns_inum, rec->ns_start_time, 0);
	if ((!rec->cgroup_id && !ns) || (!*id && !*name))
		return true;
	/* One container has many cgroups. */
	if (*id)
		container = table_get_ptr(&model->by_container_id, identity(runtime, id));
	container = container ?: container_create(model, runtime, id);
	if (!container)
		return false;
	container->seen = rec->header.timestamp;
	if (*name) {
		char *copy = strdup(name);

		if (!copy)
			return false;
		free(container->name);
		container->name = copy;
	}
	if (ns)
		ns->label = container;
	return ns || table_put_ptr(&model->by_cgroup, rec->cgroup_id, container);
}

/* A runtime moves the init into the container's cgroup some time after its birth. */
static const struct container *container_of_init(const struct model *model, const struct pidns *ns)
{
	const struct task_state *state = ns->init ? ns->init->state : NULL;
	const struct container *container = NULL;

	for (; state && !container && model->by_cgroup.len; state = state->older)
		container = table_get_ptr(&model->by_cgroup, state->cgroup_id);
	return container;
}

const struct container *pidns_container(const struct model *model, const struct pidns *ns)
{
	const struct container *container = container_of_init(model, ns);

	/* A namespace made inside a container is not that container. */
	if (container && !(ns->parent && container_of_init(model, ns->parent) == container))
		return container;
	return ns->label;
}

const struct container *model_container(const struct model *model, const struct task_state *state)
{
	const struct container *container = table_get_ptr(&model->by_cgroup, state->cgroup_id);
	const struct pidns *ns = state->task->leader->ns;

	for (; ns && !container; ns = ns->parent)
		container = pidns_container(model, ns);
	return container;
}

static bool find_cgroups_in_use(const struct model *model, struct table *in_use)
{
	vec_for_each(task, &model->tasks)
		for (const struct task_state *state = (*task)->state; state; state = state->older)
			if (!table_put(in_use, state->cgroup_id, 1))
				return false;
	return true;
}

/* Keeps the entries that are in use or recent, and marks their containers as seen. */
static bool prune_cgroups(struct model *model, u64 time)
{
	CLEANUP(table_deinit) struct table in_use = { 0 };
	struct table kept = { 0 };

	if (!find_cgroups_in_use(model, &in_use))
		return false;
	for (size_t i = 0; i < model->by_cgroup.cap; i++) {
		const struct table_slot *slot = &model->by_cgroup.slots[i];
		const struct container *container = slot->pointer;

		if (!slot->value || (!table_get(&in_use, slot->key) && container->seen <= time))
			continue;
		if (!table_put(&kept, slot->key, slot->value)) {
			table_deinit(&kept);
			return false;
		}
	}
	table_deinit(&model->by_cgroup);
	model->by_cgroup = kept;
	for (size_t i = 0; i < kept.cap; i++) {
		struct container *container = kept.slots[i].pointer;

		if (container)
			container->seen = max(container->seen, time);
	}
	return true;
}

void containers_prune(struct model *model, u64 time)
{
	size_t kept = 0;

	if (!model->containers.len || !prune_cgroups(model, time))
		return;
	vec_for_each(ns, &model->namespaces)
		if ((*ns)->label)
			(*ns)->label->seen = max((*ns)->label->seen, time);
	vec_for_each(it, &model->containers) {
		struct container *container = *it;

		if (container->seen >= time) {
			model->containers.at[kept++] = container;
			continue;
		}
		table_remove(&model->by_container_id, identity(container->runtime, container->id));
		container_free(container);
	}
	model->containers.len = kept;
}

void containers_deinit(struct model *model)
{
	vec_for_each(container, &model->containers)
		container_free(*container);
	vec_deinit(&model->containers);
	table_deinit(&model->by_cgroup);
	table_deinit(&model->by_container_id);
}
