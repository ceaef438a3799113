/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address space, shared until it is changed. NULL is an empty one. */
#ifndef NSDUMP_STACKS_ADDRESS_SPACE_H
#define NSDUMP_STACKS_ADDRESS_SPACE_H

#include "base/vec.h"

struct mapping;

/* What is left of a mapping where others have replaced parts of it. */
struct extent {
	u64 start, end;
	struct mapping *mapping;
};

/* Does not change while it is shared. */
struct space {
	size_t users;
	u64 version; /* differs between spaces that differ; set by whoever inserts */
	VEC(struct extent) extents;
};

/* Replaces whatever @extent overlaps, in a copy if need be. False without memory. */
bool space_insert(struct space **space, struct extent extent);
struct mapping *space_find(const struct space *space, u64 address);
struct space *space_get(struct space *space);
void space_put(struct space *space);

#endif
