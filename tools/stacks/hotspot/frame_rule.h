/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the return address from any place in generated code, for which there is no unwind table. It
 * follows the instructions onward, until they come to a point where the stack's height is known.
 */
#ifndef NSDUMP_STACKS_HOTSPOT_FRAME_RULE_H
#define NSDUMP_STACKS_HOTSPOT_FRAME_RULE_H

#include "base/slice.h"

enum frame_base {
	FRAME_UNKNOWN,
	FRAME_SP,
	FRAME_FP,
	FRAME_SAVED_FP, /* the code uses rbp otherwise, and has its value at `fp_at` from the sp */
};

struct frame_rule {
	u8 base; /* enum frame_base */
	bool has_saved_fp; /* the caller's rbp is on the stack, and not in the register */
	s32 returns; /* where the return address is, from the base */
	s32 saved_fp; /* likewise */
	s32 fp_at;
};

struct frame_code {
	struct slice code;
	size_t before, after; /* how much more of its blob there is */
	s64 frame_size; /* of a compiled Java method, with the return address; otherwise 0 */
	/* For such a method: whether the JVM describes the frame at this return address. */
	bool (*is_described)(const void *context, size_t offset);
	const void *context;
};

struct frame_rule frame_rule_find(const struct frame_code *code, size_t offset);

/* For a whole frame of @size bytes, which has rbp below its return address. */
static inline struct frame_rule frame_rule_of_size(s64 size)
{
	return (struct frame_rule){ .base = FRAME_SP,
				    .has_saved_fp = true,
				    .returns = (s32)(size - 8),
				    .saved_fp = (s32)(size - 16) };
}

static inline struct frame_rule frame_rule_of_fp(void)
{
	return (struct frame_rule){ .base = FRAME_FP, .has_saved_fp = true, .returns = 8 };
}

#endif
