/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether sampling alone can explain that two counts differ. If a row's rate did not change, each of
 * its samples falls on one side or the other with odds that the sides' exposures give. That is an
 * exact binomial test, with Bonferroni's correction for the number of rows.
 */
#ifndef NSDUMP_PROFILE_NOISE_H
#define NSDUMP_PROFILE_NOISE_H

#include "base/table.h"

/* The chance that a table of equal workloads has any row that is taken for a change. */
#define NOISE_RISK 0.01

/* Set the first two, and zero the rest. */
struct noise_test {
	double exposures[2]; /* the samples that a rate of 1 would give on each side; above 0 */
	size_t nr_rows;
	struct table known; /* private: results of most_by_chance() */
};

/*
 * Whether the counts differ by more than chance. *@noise gets the largest difference of rates, in
 * the same direction, that chance explains for as many samples.
 */
bool noise_is_exceeded(struct noise_test *test, const u64 counts[2], double *noise);
void noise_test_deinit(struct noise_test *test);

#endif
