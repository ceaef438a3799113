/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address space, shared until it is changed. NULL is an empty one. */
#ifndef NSDUMP_STACKS_ADDRESS_SPACE_H
#define NSDUMP_STACKS_ADDRESS_SPACE_H

#include "base/vec.h"
#include "stacks/mapping.h"

/* What is left of a mapping where others have replaced parts of it. */
struct extent {
	u64 start, end;
	struct mapping *mapping; /* a reference */
};

/* Does not change while it is shared. */
struct address_space {
	size_t users;
	u64 version; /* differs between spaces that differ */
	VEC(struct extent) extents;
};

/* Replaces whatever @mapping overlaps, in a copy if need be. False without memory. */
bool address_space_insert(struct address_space **space, struct mapping *mapping);
struct mapping *address_space_find(const struct address_space *space, u64 address);
struct address_space *address_space_get(struct address_space *space);
void address_space_put(struct address_space *space);

#endif
