/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who a row's id stood for, at the time that the row gives. */
#ifndef NSDUMP_ANNOTATE_WHO_H
#define NSDUMP_ANNOTATE_WHO_H

#include "annotate/places.h"
#include "annotate/values.h"

/* How a column of times is to be read. */
struct reading {
	enum row_clock clock;
	u64 unit;
};

struct question {
	const struct places *from;
	const struct places *to;
	s32 id;
	bool has_time;
	struct stamp stamp;
};

struct interval {
	u64 from, to;
};

struct answer {
	enum row_status status;
	s32 tid; /* of `state`, at level 0 */
	const struct task_state *state; /* if one task was found */
	const struct pidns *to; /* if it has an id there */
	u64 time; /* the row's latest, on the capture's clock; TIME_MAX if it has none */
	struct interval holds; /* any time within this gets the same answer; may be all zeros */
};

/*
 * Fills in what @reading leaves open, if this time fits the capture in only one way. Fails if it fits
 * in several.
 */
struct error *who_settle_reading(const struct feed *feed, const struct question *question,
				 struct reading *reading);

/* The moments that the question's time may stand for, on its own clock. False for a bad time. */
bool who_asks_when(const struct feed *feed, const struct question *question, struct reading reading,
		   struct interval *when);

/* A time that @reading leaves open is a bad one. */
void who_is(const struct feed *feed, const struct question *question, struct reading reading,
	    struct answer *answer);

#endif
