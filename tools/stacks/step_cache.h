/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remembers how to step from a return address to its caller, where the rule has the usual form. A
 * profile meets the same few return addresses in sample after sample, and a step from here costs a
 * tenth of finding the mapping and the rule again.
 */
#ifndef NSDUMP_STACKS_STEP_CACHE_H
#define NSDUMP_STACKS_STEP_CACHE_H

#include "base/slice.h"
#include "elf/unwind_rule.h"

#define STEP_CACHE_BITS 14

/* The registers that a step can restore, as bits. */
#define STEP_SP 0x1
#define STEP_FP 0x2
#define STEP_SPARE 0x4

struct unwind_frame {
	u64 address;
	u64 sp; /* the stack pointer in this frame, or 0 if it is not known */
	bool is_return; /* it is behind a call, so the byte before it tells the function */
};

struct cached_step {
	u64 address;
	u64 version; /* of the address space */
	u32 cfa; /* above the register in `base` */
	u16 returns, fp, spare; /* their slots, below the CFA; 0 for none */
	u16 reach; /* the lowest of those */
	u8 base;
	u8 kept, restored;
};

/* Starts as all zeros. */
struct step_cache {
	struct cached_step steps[1 << STEP_CACHE_BITS];
};

/* DWARF's numbers for the registers. */
struct step_registers {
	u8 sp, fp, spare;
};

struct step_walk {
	u64 version;
	struct slice stack;
	u64 stack_start;
	u64 address_mask;

	/* These change with each step. */
	u64 address, sp, fp, spare;
	u64 last_slot;
	u8 known;
};

/* @rule is that of the call before the return address @address. Unusual rules are left out. */
void step_cache_add(struct step_cache *cache, u64 version, u64 address,
		    const struct unwind_rule *rule, struct step_registers registers);
/* Gives frames for as long as it can step out of them, at most @most. Returns how many. */
size_t step_cache_walk(const struct step_cache *cache, struct step_walk *walk,
		       struct unwind_frame *frames, size_t most);

#endif
