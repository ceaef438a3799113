/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How many tasks and samples each namespace has. */
#ifndef NSDUMP_MODEL_CENSUS_H
#define NSDUMP_MODEL_CENSUS_H

#include "model/scope.h"

struct census_entry {
	u64 processes; /* whose own namespace it is */
	u64 tasks;
	u64 samples;
	u64 samples_below; /* with those of the namespaces below it */
	u64 period, period_below; /* the weights of those */
};

/*
 * Counts what a view of @time and @scope shows; the samples of tasks that have ended by then count
 * too. Indexed by ns_id. The caller frees it. NULL without memory.
 */
struct census_entry *census_take(const struct model *model, const struct scope *scope, u64 time);

#endif
