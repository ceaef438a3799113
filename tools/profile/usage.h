/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each task was sampled, just finely enough for a chart. Memory does not follow the samples. */
#ifndef NSDUMP_PROFILE_USAGE_H
#define NSDUMP_PROFILE_USAGE_H

#include "profile/profile.h"

/* All zeros is empty. */
struct usage {
	u64 start;
	u32 shift; /* a bin is 2 to this power nanoseconds long, and grows with the stream */
	VEC(const struct task_state *) states;
	struct table number_of_state; /* plus 1 */
	struct table weights; /* by the state's number and the bin */
};

struct error *usage_add(struct usage *usage, const struct nsd_sample *sample,
			const struct task_state *state);
void usage_deinit(struct usage *usage);

/* A chart of up to about 100 equal slices of a span that is not empty. */
struct usage_chart {
	const struct model *model; /* for its gaps */
	struct profile_span span;
	size_t nr_slices;
	struct table row_of_state; /* a settled state's row, plus 1. The others are left out */
	double *weights; /* nr_slices for each row */
};

/* Slice @i is from this time for @i to that for @i + 1. */
u64 usage_slice_start(const struct usage_chart *chart, size_t i);
/* How much of the slice was recorded. */
u64 usage_slice_recorded(const struct usage_chart *chart, size_t i);

/* Adds to chart->weights. */
void usage_fill_chart(const struct usage *usage, struct usage_chart *chart);

#endif
