/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums a profile's samples into the rows of a report. */
#ifndef NSDUMP_PROFILE_HOT_H
#define NSDUMP_PROFILE_HOT_H

#include "profile/profile.h"

/* What tells rows apart. */
#define HOT_PLACE 0x01 /* the namespace and the container */
#define HOT_PROCESS 0x02
#define HOT_THREAD 0x04
#define HOT_NAME 0x08
#define HOT_FILE 0x10
#define HOT_FUNCTION 0x20
#define HOT_LINE 0x40
#define HOT_WAIT 0x80 /* its kind */
#define HOT_KEYS 8
#define HOT_OF_TASKS (HOT_PLACE | HOT_PROCESS | HOT_THREAD | HOT_NAME | HOT_WAIT)

/* Numbers from 0, which are equal where the keys tell nothing apart. All zeros is empty. */
struct hot_numbers {
	struct profile_stack *stacks; /* the profile's, as they are shown */
	u32 *of_stack; /* by its task and its event */
	u32 *of_frame;
};

struct error *hot_numbers_build(struct hot_numbers *numbers, const struct profile *profile,
				u32 keys);
void hot_numbers_deinit(struct hot_numbers *numbers);

struct hot_row {
	/* One of those that it sums, for the parts that the keys cover. */
	const struct profile_stack *stack;
	const struct profile_frame *frame;
	u64 self; /* samples whose leaf, or function that waits, is here */
	u64 total; /* samples with any frame here, each once */
	u64 self_weight;
	u64 total_weight;
	/* It sums runs of a container that differ in these. */
	bool several_ns, several_ids, several_images;
	u8 rank; /* private */
	const struct profile_stack *counted; /* private */
};

/* Counts @stack in the row's total, unless it was the last one counted, and if @is_self there. */
void hot_row_add(struct hot_row *row, const struct profile *profile,
		 const struct profile_stack *stack, bool is_self);

/* All zeros is empty. */
struct hot_rows {
	size_t limit; /* set by the caller: only so many rows are kept. 0 keeps all */
	bool busy_only; /* likewise: idle CPUs get no rows */
	VEC(struct hot_row) rows;
	size_t count; /* with those that were not kept */
	struct hot_numbers numbers; /* has the stacks that the rows point to */
};

/*
 * Heaviest first: by self and then total, or the other way round. Idle CPUs have rows of their own.
 * With HOT_WAIT, the noticeable waits that are no sleep come first, and idle sleep last.
 */
struct error *hot_rows_build(struct hot_rows *hot, const struct profile *profile, u32 keys,
			     bool by_total);
void hot_rows_deinit(struct hot_rows *hot);

#endif
