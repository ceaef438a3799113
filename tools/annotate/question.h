/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a row asks, and which moments of the capture its time may stand for. */
#ifndef NSDUMP_ANNOTATE_QUESTION_H
#define NSDUMP_ANNOTATE_QUESTION_H

#include "annotate/places.h"
#include "annotate/stamps.h"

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

/* What the time's own text says beats @reading. */
struct reading reading_completed(struct reading reading, const struct stamp *stamp);

enum fit fit_of(const struct feed *feed, struct interval when, enum row_clock clock);

/* The best fit on the host's clock, or on that of any task that had the id. */
enum fit question_fit(const struct feed *feed, const struct question *question,
		      struct reading reading);

/*
 * Fills in what @reading leaves open, if this time fits the capture in only one way. Fails if it fits
 * in several.
 */
struct error *question_settle_reading(const struct feed *feed, const struct question *question,
				      struct reading *reading);

/* The moments that the question's time may stand for, on its own clock. False for a bad time. */
bool question_when(const struct feed *feed, const struct question *question, struct reading reading,
		   struct interval *when);

#endif
