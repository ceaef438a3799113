/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whose cgroup statistics a selection has: those of every container with a selected task. */
#ifndef NSDUMP_MODEL_SCOPE_CONTAINERS_H
#define NSDUMP_MODEL_SCOPE_CONTAINERS_H

#include "model/scope.h"

/* Adds each such container to @by_key, under its cgroup_stat_key(). False without memory. */
bool scope_list_containers(const struct model *model, const struct scope *scope,
			   struct table *by_key);

#endif
