/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the address ranges that cover an address, however they overlap. All zeros is empty. */
#ifndef NSDUMP_BASE_RANGES_H
#define NSDUMP_BASE_RANGES_H

#include "base/vec.h"

struct range {
	u64 start;
	u64 end;
	u64 value; /* the caller's */
	u64 reach; /* private */
};

struct ranges {
	VEC(struct range) list;
};

/* Leaves out a range that is empty or wraps. False when memory runs out. */
MUST_CHECK bool ranges_add(struct ranges *ranges, u64 start, u64 length, u64 value);
/* Orders the list by start and then by value. Needed after any change, before a search. */
void ranges_sort(struct ranges *ranges);
/* Stores up to @max, those that start last first, and returns how many it stored. */
size_t ranges_find(const struct ranges *ranges, u64 address, const struct range **found,
		   size_t max);
void ranges_deinit(struct ranges *ranges);

#endif
