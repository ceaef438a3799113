// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a container that the stream tells of is new, is watched already, or follows another. */
#include "record/cgroups/watch_internal.h"

static bool is_new(const struct cgroup_host *host, const struct cgroup_place places[HIERARCHIES])
{
	for (int i = 0; i < HIERARCHIES; i++)
		if (places[i].own && places[i].inode <= host->newest[i])
			return false;
	return true;
}

/* In how many hierarchies @a has a cgroup of its own that is @b's too, or with @shared false is not. */
static int count_cgroups(const struct cgroup_watch *a, const struct cgroup_watch *b, bool shared)
{
	int count = 0;

	for (int i = 0; i < HIERARCHIES; i++)
		count += a->places[i].own && (a->places[i].inode == b->places[i].inode) == shared;
	return count;
}

/* Ends @old in favour of @watch, which is the same container, or the next in the same cgroup. */
static void replace(struct cgroup_watches *watches, struct cgroup_watch *old,
		    struct cgroup_watch *watch, bool same_run)
{
	bool differs = count_cgroups(old, watch, false) || count_cgroups(watch, old, false);

	if (same_run)
		watch_flush(watches, old);
	else
		watch_finish(watches, old);
	if (count_cgroups(old, watch, true))
		watch->totals = differs ? (struct cgroup_totals){ 0 } : old->totals;
	watch->next.until = max(watch->next.until, old->next.until);
	watch_drop(watches, old);
}

/* A runtime can move the tasks on to a child, or have put them into the cgroup only now. */
static void refresh(struct cgroup_watches *watches, struct cgroup_watch *old,
		    struct cgroup_watch *watch)
{
	for (int i = 0; i < HIERARCHIES; i++) {
		if (!old->places[i].inner) {
			old->places[i].inner = watch->places[i].inner;
			watch->places[i].inner = NULL;
		}
	}
	if (old->ended)
		watch_check_end(watches, old);
}

/* False if @watch is not needed, or its cgroup is another container's. */
static bool make_way(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	struct cgroup_watch *old = table_get_ptr(&watches->by_key, cgroup_stat_key(&watch->next));
	bool is_same = old && count_cgroups(old, watch, true) && old->init == watch->init;

	if (is_same && !count_cgroups(watch, old, false)) {
		refresh(watches, old, watch);
		return false;
	}
	if (old)
		replace(watches, old, watch, is_same && !old->ended);
	old = table_get_ptr(&watches->by_inode, watch_inode_key(watch));
	if (old && !old->ended && watch->init && old->ns_inum != watch->ns_inum)
		return false;
	if (old)
		replace(watches, old, watch, false);
	return true;
}

static bool enlist(struct cgroup_watches *watches, struct cgroup_watch *watch)
{
	if (!vec_push(&watches->all, watch)) {
		watches->out.failed = true;
		return false;
	}
	watches->out.failed |=
		!table_put_ptr(&watches->by_key, cgroup_stat_key(&watch->next), watch) ||
		(watch->places[watch->first].own &&
		 !table_put_ptr(&watches->by_inode, watch_inode_key(watch), watch));
	return true;
}

/* It was missed if a cgroup named it, and its task has gone too. False if @watch is not kept. */
static bool add_without_cgroup(struct cgroup_watches *watches, struct cgroup_watch *watch,
			       const struct container_lead *lead)
{
	watch->first = HIERARCHY_UNIFIED;
	if (lead->ns_inum || !lead->tid || getpgid(lead->tid) >= 0 ||
	    table_get_ptr(&watches->by_key, cgroup_stat_key(&watch->next)) ||
	    !enlist(watches, watch))
		return false;
	watch->next.since = watch->next.until = lead->born;
	watch_put_missed(watches, watch);
	return true;
}

static bool add_with_cgroup(struct cgroup_watches *watches, struct cgroup_watch *watch,
			    const struct container_lead *lead)
{
	watch->init = watch->places[watch->first].by_namespace ? lead->tid : 0;
	if (is_new(&watches->host, watch->places))
		cgroup_totals_of_new(&watch->totals);
	if (!make_way(watches, watch) || !enlist(watches, watch))
		return false;
	watch_begin(watches, watch, lead->born);
	return true;
}

void cgroup_watches_add(struct cgroup_watches *watches, const struct container_lead *lead)
{
	struct cgroup_watch *watch = malloc(sizeof(*watch));

	watches->out.failed |= !watch;
	if (!watch)
		return;
	*watch = (struct cgroup_watch){ .next.id_hash = cgroup_id_hash(lead->id),
					.ns_inum = lead->ns_inum,
					.wd = -1,
					.pidfd = -1 };
	if (!watch->next.id_hash) {
		watch->next.ns_inum = lead->ns_inum;
		watch->next.ns_start_time = lead->ns_start_time;
	}
	watch->first = cgroup_locate(&watches->host, lead, watch->places);
	if (watch->first == HIERARCHIES ? !add_without_cgroup(watches, watch, lead) :
					  !add_with_cgroup(watches, watch, lead))
		watch_free(watch);
}
