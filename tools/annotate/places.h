/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a name such as an inode number has meant in a capture, to be narrowed by a row's time. */
#ifndef NSDUMP_ANNOTATE_PLACES_H
#define NSDUMP_ANNOTATE_PLACES_H

#include "annotate/feed.h"
#include "model/scope.h"

/* Set the first two fields, and zero the rest. */
struct places {
	const char *name; /* NULL: every namespace */
	bool is_from_row;
	char pinned[16]; /* replaces a name that only holds for now */
	u64 generation;
	struct scope_list scopes; /* by start time */
	VEC(u64) ended; /* for each, the latest end of it and all before it */
};

/* Brings the list up to date. It may be empty. */
struct error *places_update(struct places *places, const struct feed *feed);
void places_deinit(struct places *places);

/* Goes through those that were alive at some moment from @from to @to. */
#define places_for_each(scope, places, from, to)                                    \
	for (const struct scope_run *scope = places_first(places, from, to); scope; \
	     scope = places_next(places, scope, from))

const struct scope_run *places_first(const struct places *places, u64 from, u64 to);
const struct scope_run *places_next(const struct places *places, const struct scope_run *after,
				    u64 from);

#endif
