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
#define HOT_KEYS 7

struct hot_row {
	/* One of those that it sums, for the parts that the keys cover. */
	const struct profile_stack *stack;
	const struct profile_frame *frame;
	u64 self; /* samples whose leaf is here */
	u64 total; /* samples with any frame here, each once */
	u64 self_weight;
	u64 total_weight;
	bool several_ns, several_ids; /* it sums runs of a container that differ in these */
	const struct profile_stack *counted; /* private */
};

/* All zeros is empty. */
struct hot_rows {
	VEC(struct hot_row) rows;
	struct profile_stack *stacks; /* what the rows point to */
};

/* Heaviest first: by self and then total, or the other way round. Idle CPUs have rows of their own. */
struct error *hot_rows_build(struct hot_rows *hot, const struct profile *profile, u32 keys,
			     bool by_total);
void hot_rows_deinit(struct hot_rows *hot);

#endif
