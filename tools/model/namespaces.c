// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which PID namespace a level record means. Inode numbers are reused, and not always known. */
#include "model/internal.h"

/* A record that is late by more reuses of its inode than this does not occur. */
#define LOOK_BACK 64

struct pidns *pidns_create(struct model *model, struct pidns *parent)
{
	struct pidns *ns = calloc(1, sizeof(*ns));

	if (!ns || !vec_push(&model->namespaces, ns)) {
		free(ns);
		return NULL;
	}
	ns->id = ++model->last_ns_id;
	ns->level = parent ? parent->level + 1 : 0;
	ns->parent = parent;
	ns->ended = TIME_MAX;
	return ns;
}

struct pidns *pidns_find(const struct model *model, u32 inum, u64 start_time, u32 flags)
{
	struct pidns *ns = table_get_ptr(&model->by_inum, inum);

	for (int i = 0; ns && i < LOOK_BACK; i++, ns = ns->older) {
		if (!start_time || !ns->start_time)
			return i || (ns->init && ns->ended != TIME_MAX) ? NULL : ns;
		if (times_agree(start_time, ns->start_time, flags))
			return ns;
	}
	return NULL;
}

/* Takes from the level record what was not known yet. */
static struct pidns *learn(struct model *model, struct pidns *ns, const struct nsd_level *level)
{
	if (!ns)
		return NULL;
	ns->start_time = ns->start_time ?: level->ns_start_time;
	if (ns->inum || !level->ns_inum)
		return ns;
	ns->older = table_get_ptr(&model->by_inum, level->ns_inum);
	if (!table_put_ptr(&model->by_inum, level->ns_inum, ns))
		return NULL;
	ns->inum = level->ns_inum;
	return ns;
}

/* A parent that has an id at a level is in the same namespace at that level. */
static struct pidns *inherit(const struct model *model, const struct nsd_task *rec,
			     const struct nsd_level *level)
{
	const struct task *parent;
	const struct pidns *ns;

	if (!level->vppid || level->vpid == 1)
		return NULL;
	parent = model_last_holder(model, model->root, rec->ppid, TIME_MAX);
	ns = parent ? pidns_ancestor(parent->ns, level->level) : NULL;
	if (!ns || parent->ids[level->level].vpid != level->vppid || (ns->inum && level->ns_inum))
		return NULL;
	return (struct pidns *)ns;
}

static struct pidns *known(const struct model *model, const struct nsd_task *rec,
			   const struct nsd_level *level)
{
	struct pidns *ns = pidns_find(model, level->ns_inum, level->ns_start_time, rec->flags);

	/* A namespace has one init in its life, so a second one is in a new namespace. */
	if (ns && ns->level == level->level && !(level->vpid == 1 && ns->init))
		return ns;
	return inherit(model, rec, level);
}

struct pidns *pidns_of_process(struct model *model, const struct nsd_task *rec)
{
	unsigned int level = rec->nr_levels - 1U;
	struct pidns *ns = NULL;

	while (level && !(ns = known(model, rec, record_level(rec, level))))
		level--;
	ns = ns ?: model->root;
	for (struct pidns *outer = ns; outer; outer = outer->parent)
		if (!learn(model, outer, record_level(rec, outer->level)))
			return NULL;
	while (ns && ++level < rec->nr_levels)
		ns = learn(model, pidns_create(model, ns), record_level(rec, level));
	return ns;
}

void pidns_enter(struct pidns *ns)
{
	for (; ns; ns = ns->parent) {
		ns->live_processes++;
		ns->ended = TIME_MAX;
	}
}

void pidns_leave(struct pidns *ns, u64 time)
{
	for (; ns; ns = ns->parent)
		if (!--ns->live_processes && ns->parent)
			ns->ended = time;
}
