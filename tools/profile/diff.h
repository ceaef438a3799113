/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two profiles matched by name, without their idle CPUs. An amount is in cores, or, unless both
 * profiles stand for known times, a share from 0 to 1 of that profile.
 */
#ifndef NSDUMP_PROFILE_DIFF_H
#define NSDUMP_PROFILE_DIFF_H

#include "base/intern.h"
#include "profile/hot.h"

#define DIFF_KEYS (HOT_PLACE | HOT_NAME | HOT_FILE | HOT_FUNCTION)

enum diff_when {
	DIFF_BEFORE,
	DIFF_AFTER,
	DIFF_SIDES
};

struct diff_side {
	/* Set by the caller. */
	const struct profile *profile; /* finished */
	struct profile_span span;
	const char *title; /* users' text */

	double unit; /* the weight of an amount of 1 */
	double sample_weight; /* what one sample is taken to weigh in judging noise */
};

struct diff_change {
	u64 samples[DIFF_SIDES], weights[DIFF_SIDES];
	double noise; /* the largest change of the amount that chance explains */
	bool significant; /* it is larger */
};

/* Numbers in diff->names; DIFF_NO_NAME for what is no key. */
#define DIFF_NO_NAME INTERN_NONE
struct diff_key {
	u32 place, name, file, function;
};

struct diff_row {
	struct diff_key key;
	struct diff_change self, total;
	const struct profile_stack *counted; /* private */
};

struct diff_rows {
	struct diff_row *at;
	size_t len, cap;
};

/* Its key has only a place, only a name, or a function and perhaps its file. The root's is empty. */
struct diff_node {
	struct diff_key key;
	u32 parent; /* an earlier node */
	struct diff_change total;
};

/* Set the first four, zero the rest, and always call diff_deinit(). */
struct diff {
	struct diff_side sides[DIFF_SIDES];
	u32 keys; /* of DIFF_KEYS */
	bool by_total; /* which change orders the rows */
	bool with_tree;

	bool in_cores;
	struct intern names; /* users' text */
	struct diff_change all;
	/* The significant ones first, and then by the size of the change. */
	struct diff_rows places, rows;
	VEC(struct diff_node) nodes; /* the call tree */
};

/* Fails if a side has nothing to measure by, or if the two counted different things. */
struct error *diff_build(struct diff *diff);
void diff_deinit(struct diff *diff);

/* With in_cores: "cores", or "threads" for time off the CPU. */
static inline const char *diff_unit(const struct diff *diff)
{
	return profile_time_unit(diff->sides[DIFF_BEFORE].profile);
}

static inline double diff_amount(const struct diff *diff, const struct diff_change *change,
				 enum diff_when when)
{
	return (double)change->weights[when] / diff->sides[when].unit;
}

static inline double diff_delta(const struct diff *diff, const struct diff_change *change)
{
	return diff_amount(diff, change, DIFF_AFTER) - diff_amount(diff, change, DIFF_BEFORE);
}

static inline const struct diff_change *diff_of_row(const struct diff *diff,
						    const struct diff_row *row)
{
	return diff->by_total ? &row->total : &row->self;
}

/* NULL for DIFF_NO_NAME. */
static inline const char *diff_name(const struct diff *diff, u32 number)
{
	return number == DIFF_NO_NAME ? NULL : intern_get(&diff->names, number);
}

#endif
