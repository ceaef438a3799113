/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a row's fields into a query, and runs it against the model. */
#ifndef NSDUMP_ANNOTATE_RESOLVER_H
#define NSDUMP_ANNOTATE_RESOLVER_H

#include "annotate/format.h"
#include "annotate/task_lookup.h"
#include "base/intern.h"

struct cached_result;

/* Starts as all zeros, and needs resolver_deinit() on failure too. */
struct resolver {
	const struct model_tracker *tracker;
	struct ns_set from, to;
	struct intern names; /* of namespaces that rows have named */
	VEC(struct ns_set) named; /* by the number of the name */
	struct time_base base;
	bool has_checked_base;
	bool has_chosen_zone;
	struct buf warning; /* what the user should be told about this row; the caller empties it */
	struct date_cache dates;
	struct row_query query;
	struct ns_set *current; /* query.from */
	struct cached_result *recent; /* by id; NULL if more than id and time can matter */
};

/* Fails if --from, --to or --at is malformed or, in a capture that has ended, matches nothing. */
struct error *resolver_init(struct resolver *resolver, const struct model_tracker *tracker);
void resolver_deinit(struct resolver *resolver);

/* Takes the query from @row, which is not needed after that. *@status is ROW_OK if it has one. */
struct error *resolver_set_row(struct resolver *resolver, const struct format *format,
			       const struct parsed_row *row, enum row_status *status);

/* Runs the query against the model as it is now. */
struct error *resolver_run(struct resolver *resolver, struct row_result *result);

#endif
