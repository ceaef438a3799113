/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes machine code as far as unwinding needs: where it goes, and what it does to the stack. */
#ifndef NSDUMP_ELF_INSTRUCTION_H
#define NSDUMP_ELF_INSTRUCTION_H

#include "base/slice.h"

enum instruction_flow {
	FLOW_NEXT,
	FLOW_PADDING,
	FLOW_CALL,
	FLOW_BRANCH,
	/* After these, the next instruction is not run. */
	FLOW_JUMP,
	FLOW_INDIRECT,
	FLOW_RETURN, /* or a jump through the global offset table */
	FLOW_TRAP,
	FLOW_SIGRETURN, /* the whole trampoline */
	FLOW_INVALID,
};

enum instruction_effect {
	EFFECT_NONE,
	EFFECT_SAVE, /* at the new stack pointer plus `offset` */
	EFFECT_RESTORE,
	EFFECT_SET_FP, /* to the stack pointer plus `offset` */
	EFFECT_CLEAR_FP,
	EFFECT_SP_FROM_FP, /* plus `offset` */
	EFFECT_LEAVE,
	EFFECT_LOSE_SP,
};

struct instruction {
	u8 length; /* never 0 */
	u8 flow; /* enum instruction_flow */
	u8 effect; /* enum instruction_effect */
	bool has_target; /* with FLOW_NEXT, it takes the target's address */
	s64 target; /* from its own start */
	s64 growth; /* of the stack */
	s64 offset;
	u8 fp_word, link_word; /* which of the words that it saves or restores they are, from 1 */
};

/* @code is not empty. */
struct instruction decode_x86_64(struct slice code);
struct instruction decode_arm64(struct slice code);

#endif
