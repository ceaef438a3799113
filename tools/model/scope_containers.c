// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/scope_containers.h"

#include "capture/cgroup_stat.h"

static bool add_container(const struct model *model, const struct container *container,
			  struct table *by_key)
{
	const struct pidns *ns = model_namespace(model, container->ns_id);
	struct nsd_cgroup_stat by_id = { .id_hash = cgroup_id_hash(container->id) };
	struct nsd_cgroup_stat by_ns = { .ns_inum = ns ? ns->inum : 0,
					 .ns_start_time = ns ? ns->start_time : 0 };

	/* Both, since it can have been read before its id was known. */
	return (!by_id.id_hash ||
		table_put_ptr(by_key, cgroup_stat_key(&by_id), (void *)container)) &&
	       (!ns || table_put_ptr(by_key, cgroup_stat_key(&by_ns), (void *)container));
}

bool scope_list_containers(const struct model *model, const struct scope *scope,
			   struct table *by_key)
{
	const struct container *last = NULL;

	for (size_t i = 0; i < model->tasks.len && model->containers.len; i++) {
		for (const struct task_state *at = model->tasks.at[i]->state; at; at = at->older) {
			const struct container *container = model_container(model, at);

			if (!container || container == last || !scope_contains(model, scope, at))
				continue;
			if (!add_container(model, container, by_key))
				return false;
			last = container;
		}
	}
	return true;
}
