// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/census.h"

struct census_entry *census_take(const struct model *model, const struct scope *scope, u64 time)
{
	struct census_entry *census = calloc((size_t)model->last_ns_id + 1, sizeof(*census));

	if (!census)
		return NULL;
	vec_for_each(it, &model->tasks) {
		const struct task *task = *it;
		struct census_entry *entry = &census[task->leader->ns->id];

		if (!scope_namespace(model, scope, task_state_at(task->leader, time)) ||
		    !scope_chooses(model, scope, task))
			continue;
		entry->samples += task->samples;
		entry->period += task->period;
		if (scope_shows(model, scope, task, time)) {
			entry->tasks++;
			entry->processes += task == task->leader;
		}
	}
	for (size_t i = model->namespaces.len; i--;) {
		const struct pidns *ns = model->namespaces.at[i];

		census[ns->id].samples_below += census[ns->id].samples;
		census[ns->id].period_below += census[ns->id].period;
		if (!ns->parent)
			continue;
		census[ns->parent->id].samples_below += census[ns->id].samples_below;
		census[ns->parent->id].period_below += census[ns->id].period_below;
	}
	return census;
}
