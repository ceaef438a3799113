/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walks a copy of a user stack by the unwind rules of the mapped files. It never allocates. */
#ifndef NSDUMP_STACKS_UNWIND_H
#define NSDUMP_STACKS_UNWIND_H

#include "stacks/address_space.h"
#include "stacks/step_cache.h"

struct unwind_arch;

struct unwind_input {
	const struct unwind_arch *arch;
	u64 regs_mask; /* by perf's numbers */
	const u64 *regs; /* one for each bit of the mask */
	struct slice stack; /* from the stack pointer up; may end with a struct nsd_stack_trailer */
	/* The kernel's walk of the frame pointers: its user part, from the leaf on. May be empty. */
	const u64 *fp_chain;
	size_t fp_count;
	bool in_kernel; /* the task was, so the kernel may have been changing its registers */
	const struct address_space *space;
	/*
	 * Sets *@rule for @address in a mapping of a file, or leaves it NULL if there is none.
	 * Returns false if that cannot be told yet. A rule must last until the next call.
	 */
	bool (*find_rule)(void *context, struct mapping *mapping, u64 address,
			  const struct unwind_rule **rule);
	void *context;
	struct step_cache *cache; /* or NULL. It needs a rule, once found, never to change */
};

enum unwind_end {
	UNWIND_OUTERMOST, /* the stack is whole: it reaches the thread's first function */
	UNWIND_NO_MAPPING,
	UNWIND_NO_RULE,
	UNWIND_NO_CALLER, /* the rule leads out of the stack's copy, or down the stack */
	UNWIND_TOO_DEEP,
	UNWIND_NOT_READY, /* find_rule() said so; the frames before that one are given */
	UNWIND_GENERATED, /* only from unwind_part() */
};

/* The registers in one frame, by DWARF's numbers. */
struct unwind_state {
	u64 pc;
	u64 known; /* a bit for each of `values` */
	u64 values[UNWIND_REGISTERS];
	bool is_return;
};

/* By uname's name for the machine; NULL for one that is not supported. */
const struct unwind_arch *unwind_arch_find(const char *name);
/* Whether @size bytes of registers match @regs_mask, and have those that a walk starts from. */
bool unwind_can_start(const struct unwind_arch *arch, u64 regs_mask, size_t size);
/* Fills *@count of the @most @frames, leaf first. Needs unwind_can_start(). */
enum unwind_end unwind(const struct unwind_input *input, struct unwind_frame *frames, size_t most,
		       size_t *count);
/*
 * The same for a runtime that steps through its generated code itself. The walk starts at @state, or
 * at the sample's registers if its pc is 0. At code that is in no file it ends before that frame, and
 * leaves the frame in @state and the copy from its stack pointer on, if any, in @stack.
 */
enum unwind_end unwind_part(const struct unwind_input *input, struct unwind_state *state,
			    struct slice *stack, struct unwind_frame *frames, size_t most,
			    size_t *count);

#endif
