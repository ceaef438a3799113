// SPDX-License-Identifier: LGPL-2.1-or-later
/* When each container ran, and so which containers of one name are runs of one. */
#include <string.h>

#include "base/hash.h"
#include "model/internal.h"

/* Keeps a name's hash apart from that of an equal id. */
#define NAME_SEED 1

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

struct cgroup *cgroup_get(struct model *model, u64 id)
{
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

void cgroup_assign(struct cgroup *cgroup, struct container *container)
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
	cgroup = cgroup_get(model, leader->state->cgroup_id);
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

bool runs_claim_name(struct model *model, struct container *container)
{
	u64 key = hash_bytes(container->name, strlen(container->name),
			     hash_bytes(container->runtime, strlen(container->runtime), NAME_SEED));
	const struct container *holder = table_get_ptr(&model->by_lineage, key);
	struct activity ours = life_of(model, container), theirs;

	runs_drop_name(model, container);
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

void runs_drop_name(struct model *model, struct container *container)
{
	if (table_get_ptr(&model->by_lineage, container->lineage) == container)
		table_remove(&model->by_lineage, container->lineage);
	container->lineage = container->identity;
}
