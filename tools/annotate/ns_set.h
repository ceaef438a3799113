/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a name such as an inode number has meant in a capture, to be narrowed by a row's time. */
#ifndef NSDUMP_ANNOTATE_NS_SET_H
#define NSDUMP_ANNOTATE_NS_SET_H

#include "annotate/tracker.h"
#include "model/scope.h"

/* Set the first two fields, and zero the rest. */
struct ns_set {
	const char *name; /* NULL: every namespace */
	bool is_from_row;
	char pinned[16]; /* replaces a name that only holds for now */
	u64 generation;
	struct scope_list scopes; /* by start time */
	VEC(u64) ended; /* for each, the latest end of it and all before it */
};

/* Brings the list up to date. It may be empty. */
struct error *ns_set_update(struct ns_set *set, const struct model_tracker *tracker);
void ns_set_deinit(struct ns_set *set);

/* Goes through those that were alive at some moment from @from to @to. */
#define ns_set_for_each(scope, set, from, to)                                    \
	for (const struct scope_run *scope = ns_set_first(set, from, to); scope; \
	     scope = ns_set_next(set, scope, from))

const struct scope_run *ns_set_first(const struct ns_set *set, u64 from, u64 to);
const struct scope_run *ns_set_next(const struct ns_set *set, const struct scope_run *after,
				    u64 from);

#endif
