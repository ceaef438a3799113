// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which container a task or a namespace belongs to, and which containers are runs of one. */
#include <string.h>

#include "base/hash.h"
#include "model/internal.h"

/* Keeps a name's hash apart from that of an equal id. */
#define NAME_SEED 1

#define ACTIVITY_NONE ((struct activity){ .began = TIME_MAX })

struct cgroup {
	struct activity activity;
	struct container *container; /* or NULL */
};

static void activity_add(struct activity *to, struct activity more)
{
	to->began = min(to->began, more.began);
	to->ended = max(to->ended, more.ended);
	to->live += more.live;
}

void cgroup_count(struct cgroup *cgroup, int change, u64 time)
{
	struct activity more = { .began = time, .ended = time, .live = change };

	if (!cgroup)
		return;
	activity_add(&cgroup->activity, more);
	if (cgroup->container)
		activity_add(&cgroup->container->activity, more);
}

/* Each boot counts its cgroups anew. */
static u64 cgroup_key(const struct model *model, u64 id, u64 time)
{
	return id ^ (u64)model_boot_number(model, time) << 48;
}

/* Found or made. */
static struct cgroup *cgroup_get(struct model *model, u64 cgroup_id, u64 time)
{
	u64 id = cgroup_key(model, cgroup_id, time);
	struct cgroup *cgroup = table_get_ptr(&model->by_cgroup, id);

	if (cgroup)
		return cgroup;
	cgroup = malloc(sizeof(*cgroup));
	if (!cgroup || !table_put_ptr(&model->by_cgroup, id, cgroup)) {
		free(cgroup);
		return NULL;
	}
	*cgroup = (struct cgroup){ .activity = ACTIVITY_NONE };
	return cgroup;
}

static void cgroup_assign(struct cgroup *cgroup, struct container *container)
{
	if (cgroup->container)
		cgroup->container->activity.live -= cgroup->activity.live;
	cgroup->container = container;
	activity_add(&container->activity, cgroup->activity);
}

bool cgroup_follow(struct model *model, struct task *leader, u64 time)
{
	struct process *process = leader->process;
	int live = !!process->live_threads;
	struct cgroup *cgroup;

	if (!leader->state->cgroup_id)
		return true;
	cgroup = cgroup_get(model, leader->state->cgroup_id, time);
	if (cgroup && cgroup != process->cgroup) {
		cgroup_count(process->cgroup, -live, time);
		cgroup_count(cgroup, live, time);
		process->cgroup = cgroup;
	}
	return cgroup;
}

/* `ended` is TIME_MAX while it runs, and before anything is known to have run in it. */
static struct activity life_of(const struct model *model, const struct container *container)
{
	const struct pidns *ns = model_namespace(model, container->ns_id);
	struct activity life = container->activity;

	if (ns)
		activity_add(&life,
			     (struct activity){ .began = ns->start_time, .ended = ns->ended });
	if (life.live || (life.began == TIME_MAX && !container->ns_id))
		life.ended = TIME_MAX;
	life.began = min(life.began, container->seen);
	return life;
}

static void drop_name(struct model *model, struct container *container)
{
	if (table_get_ptr(&model->by_lineage, container->lineage) == container)
		table_remove(&model->by_lineage, container->lineage);
	container->lineage = container->identity;
}

/* Makes the container a run of its new name, unless it ran at the same time as the last one. */
static bool claim_name(struct model *model, struct container *container)
{
	u64 key = hash_bytes(container->name, strlen(container->name),
			     hash_bytes(container->runtime, strlen(container->runtime), NAME_SEED));
	const struct container *holder = table_get_ptr(&model->by_lineage, key);
	struct activity ours = life_of(model, container), theirs;

	drop_name(model, container);
	if (holder) {
		theirs = life_of(model, holder);
		if (ours.began < theirs.ended && theirs.began < ours.ended)
			return true;
	}
	container->lineage = key;
	/* Names can arrive out of order. The next run is compared with the latest. */
	return (holder && theirs.ended > ours.ended) ||
	       table_put_ptr(&model->by_lineage, key, container);
}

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
	free(container->image);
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
		cgroup = cgroup_get(model, rec->cgroup_id, rec->header.timestamp);
		if (!cgroup)
			return false;
		cgroup_assign(cgroup, container);
	}
	if (rec->image.size && !replace_text(&container->image, record_text(rec, rec->image)))
		return false;
	if (!*name || !strcmp(name, container->name))
		return true;
	return replace_text(&container->name, name) && claim_name(model, container);
}

const struct container *container_of_cgroup(const struct model *model,
					    const struct task_state *state)
{
	const struct cgroup *cgroup =
		table_get_ptr(&model->by_cgroup, cgroup_key(model, state->cgroup_id, state->since));

	return cgroup ? cgroup->container : NULL;
}

/* A runtime moves the init into the container's cgroup some time after its birth. */
static const struct container *container_of_init(const struct model *model, const struct pidns *ns)
{
	const struct task_state *state = ns->init ? ns->init->state : NULL;
	const struct container *container = NULL;

	for (; state && !container && model->containers.len; state = state->older)
		container = container_of_cgroup(model, state);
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
	const struct container *container = container_of_cgroup(model, state);
	const struct pidns *ns = state->task->leader->ns;

	for (; ns && !container; ns = ns->parent)
		container = pidns_container(model, ns);
	return container;
}

struct cgroup_pruning {
	const struct table *in_use;
	u64 time;
};

static bool free_if_stale(void *context, struct table_slot *slot)
{
	const struct cgroup_pruning *pruning = context;
	struct container *container = ((struct cgroup *)slot->pointer)->container;

	if (!table_get(pruning->in_use, slot->key) &&
	    !(container && container->seen > pruning->time)) {
		free(slot->pointer);
		return true;
	}
	if (container)
		container->seen = max(container->seen, pruning->time);
	return false;
}

/* Keeps the entries that are in use or recent, and marks their containers as seen. */
static bool prune_cgroups(struct model *model, u64 time)
{
	CLEANUP(table_deinit) struct table in_use = { 0 };

	vec_for_each(task, &model->tasks)
		for (const struct task_state *state = (*task)->state; state; state = state->older)
			if (!table_put(&in_use, cgroup_key(model, state->cgroup_id, state->since),
				       1))
				return false;
	table_remove_if(&model->by_cgroup, free_if_stale,
			&(struct cgroup_pruning){ .in_use = &in_use, .time = time });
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
		drop_name(model, container);
		container_free(container);
	}
	model->containers.len = kept;
}

void containers_deinit(struct model *model)
{
	vec_for_each(container, &model->containers)
		container_free(*container);
	vec_deinit(&model->containers);
	table_for_each(slot, &model->by_cgroup)
		free(slot->pointer);
	table_deinit(&model->by_cgroup);
	table_deinit(&model->by_lineage);
	table_deinit(&model->by_container_id);
}
