/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The task that a row's id stood for, at the time that the row gives. */
#ifndef NSDUMP_ANNOTATE_TASK_LOOKUP_H
#define NSDUMP_ANNOTATE_TASK_LOOKUP_H

#include "annotate/query.h"

struct row_result {
	enum row_status status;
	s32 tid; /* of `state`, at level 0 */
	const struct task_state *state; /* if one task was found */
	const struct pidns *to; /* if it has an id there */
	u64 time; /* the row's latest, on the capture's clock; TIME_MAX if it has none */
	struct interval valid; /* any time within this gets the same result; may be all zeros */
};

/* A time that @base leaves open is a bad one. */
void task_lookup(const struct model_tracker *tracker, const struct row_query *query,
		 struct time_base base, struct row_result *result);

#endif
