/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What in a compiled method's code leads to the few places that the JVM describes. */
#ifndef NSDUMP_STACKS_HOTSPOT_LANDMARKS_H
#define NSDUMP_STACKS_HOTSPOT_LANDMARKS_H

#include "stacks/hotspot/internal.h"

/* HotSpot's PcDesc. They are in order, and the first and last ones have no scope. */
struct pc_desc {
	s32 offset;
	u32 scope;
	u32 objects, flags;
};

/* Offsets count from the start of the code. */
struct code_loop {
	u32 start, end;
	u32 scope; /* of its poll; 0 if there is no described place in it */
	u32 poll;
	u32 inner; /* where the last jump back before the poll leads */
};

struct landmark {
	u32 offset, scope;
};

struct landmarks {
	VEC(struct code_loop) polled, counted;
	/*
	 * In order: the described places, and each check that branches to an uncommon trap. That has
	 * the trap's scope, from which the interpreter would go on.
	 */
	VEC(struct landmark) places;
};

/* False if the code cannot be read, or without memory. @marks starts as all zeros. */
bool landmarks_find(struct jvm *jvm, const struct blob_header *header, const struct pc_desc *pcs,
		    size_t count, struct landmarks *marks);
void landmarks_deinit(struct landmarks *marks);

/* The innermost of @count @loops that has @offset, or NULL. */
const struct code_loop *landmarks_loop_at(const struct code_loop *loops, size_t count,
					  size_t offset);

#endif
