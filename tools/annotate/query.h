/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A row's id and time, and which moments of the capture its time may stand for. */
#ifndef NSDUMP_ANNOTATE_QUERY_H
#define NSDUMP_ANNOTATE_QUERY_H

#include "annotate/ns_set.h"
#include "annotate/timestamp.h"

/* How a column of times is to be read. */
struct time_base {
	enum row_clock clock;
	u64 unit;
};

struct row_query {
	const struct ns_set *from;
	const struct ns_set *to;
	s32 id;
	bool has_time;
	struct timestamp ts;
};

struct interval {
	u64 from, to;
};

/* How well a time fits the capture's. */
enum fit {
	FIT_NONE,
	FIT_NEAR,
	FIT_NEAR_ON_WALL, /* a far narrower coincidence */
	FIT_CLOSE,
	FIT_CLOSE_ON_WALL,
};

/* On the host's clock, where @when is on one that is @offset ahead. */
struct interval interval_shifted(struct interval when, s64 offset);

/* What the time's own text says overrides @base. */
struct time_base time_base_for(struct time_base base, const struct timestamp *ts);

enum fit fit_of(const struct model_tracker *tracker, struct interval when, enum row_clock clock);

/* The best fit on the host's clock, or on that of any task that had the id. */
enum fit query_fit(const struct model_tracker *tracker, const struct row_query *query,
		   struct time_base base);

/*
 * Fills in what @base leaves open, if this time fits the capture in only one way. Fails if it fits
 * in several.
 */
struct error *query_infer_time_base(const struct model_tracker *tracker,
				    const struct row_query *query, struct time_base *base);

/* The moments that the query's time may stand for, on its own clock. False for a bad time. */
bool query_interval(const struct model_tracker *tracker, const struct row_query *query,
		    struct time_base base, struct interval *when);

#endif
