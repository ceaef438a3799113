// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which container a task or a namespace belongs to. */
#include <string.h>

#include "base/hash.h"
#include "model/internal.h"

/* Without an id, a container is the cgroup or the namespace that @rec names. */
static u64 identity(const struct nsd_container *rec, const struct pidns *ns)
{
	const char *runtime = record_text(rec, rec->runtime), *id = record_text(rec, rec->id);
	u64 seed = hash_bytes(runtime, strlen(runtime), 0);
	u64 place[] = { rec->cgroup_id, ns ? ns->id : 0 };

	return (*id ? hash_bytes(id, strlen(id), seed) : hash_bytes(place, sizeof(place), seed)) ?:
												   1;
}

static void container_free(struct container *container)
{
	free(container->runtime);
	free(container->id);
	free(container->name);
	free(container);
}

static struct container *container_create(struct model *model, u64 key, const char *runtime,
					  const char *id)
{
	struct container *container = calloc(1, sizeof(*container));

	if (!container)
		return NULL;
	container->identity = container->lineage = key;
	container->activity = ACTIVITY_NONE;
	container->runtime = strdup(runtime);
	container->id = strdup(id);
	container->name = strdup("");
	if (!container->runtime || !container->id || !container->name ||
	    !vec_push(&model->containers, container)) {
		container_free(container);
		return NULL;
	}
	return table_put_ptr(&model->by_container_id, key, container) ? container : NULL;
}

bool containers_apply(struct model *model, const struct nsd_container *rec)
{
	const char *runtime = record_text(rec, rec->runtime);
	const char *name = record_text(rec, rec->name);
	const char *id = record_text(rec, rec->id);
	struct container *container;
	struct pidns *ns = NULL;
	struct cgroup *cgroup;
	char *copy;
	u64 key;

	if (!rec->cgroup_id)
		ns = pidns_find(model, rec->ns_inum, rec->ns_start_time, 0);
	if ((!rec->cgroup_id && !ns) || (!*id && !*name))
		return true;
	/* One container has many cgroups. */
	key = identity(rec, ns);
	container = table_get_ptr(&model->by_container_id, key) ?:
			    container_create(model, key, runtime, id);
	if (!container)
		return false;
	container->seen = rec->header.timestamp;
	if (ns) {
		ns->label = container;
		container->ns_id = ns->id;
	} else {
		cgroup = cgroup_get(model, rec->cgroup_id);
		if (!cgroup)
			return false;
		cgroup_assign(cgroup, container);
	}
	if (!*name || !strcmp(name, container->name))
		return true;
	copy = strdup(name);
	if (!copy)
		return false;
	free(container->name);
	container->name = copy;
	return runs_claim_name(model, container);
}

static const struct container *container_of_cgroup(const struct model *model, u64 id)
{
	const struct cgroup *cgroup = table_get_ptr(&model->by_cgroup, id);

	return cgroup ? cgroup->container : NULL;
}

/* A runtime moves the init into the container's cgroup some time after its birth. */
static const struct container *container_of_init(const struct model *model, const struct pidns *ns)
{
	const struct task_state *state = ns->init ? ns->init->state : NULL;
	const struct container *container = NULL;

	for (; state && !container && model->containers.len; state = state->older)
		container = container_of_cgroup(model, state->cgroup_id);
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
	const struct container *container = container_of_cgroup(model, state->cgroup_id);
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
		const struct cgroup *cgroup = slot->pointer;

		if (!cgroup || !(table_get(&in_use, slot->key) ||
				 (cgroup->container && cgroup->container->seen > time)))
			continue;
		if (!table_put(&kept, slot->key, slot->value)) {
			table_deinit(&kept);
			return false;
		}
	}
	for (size_t i = 0; i < model->by_cgroup.cap; i++) {
		const struct table_slot *slot = &model->by_cgroup.slots[i];
		struct cgroup *cgroup = slot->pointer;

		if (cgroup && !table_get(&kept, slot->key))
			free(cgroup);
		else if (cgroup && cgroup->container)
			cgroup->container->seen = max(cgroup->container->seen, time);
	}
	table_deinit(&model->by_cgroup);
	model->by_cgroup = kept;
	return true;
}

void containers_prune(struct model *model, u64 time)
{
	size_t kept = 0;

	if (!prune_cgroups(model, time))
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
		table_remove(&model->by_container_id, container->identity);
		runs_drop_name(model, container);
		container_free(container);
	}
	model->containers.len = kept;
}

void containers_deinit(struct model *model)
{
	vec_for_each(container, &model->containers)
		container_free(*container);
	vec_deinit(&model->containers);
	for (size_t i = 0; i < model->by_cgroup.cap; i++)
		free(model->by_cgroup.slots[i].pointer);
	table_deinit(&model->by_cgroup);
	table_deinit(&model->by_lineage);
	table_deinit(&model->by_container_id);
}
