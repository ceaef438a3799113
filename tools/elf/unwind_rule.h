/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How to get to the caller from one address: call frame information, already evaluated. */
#ifndef NSDUMP_ELF_UNWIND_RULE_H
#define NSDUMP_ELF_UNWIND_RULE_H

#include "base/util.h"

/* By DWARF's numbers. Enough for the general registers of x86-64 and arm64. */
#define UNWIND_REGISTERS 32
#define UNWIND_CFA UNWIND_REGISTERS /* as a base: the canonical frame address */

#define X86_64_AX 0
#define X86_64_BX 3
#define X86_64_FP 6
#define X86_64_SP 7
#define X86_64_R13 13
#define X86_64_PC 16
#define ARM64_X19 19
#define ARM64_FP 29
#define ARM64_LINK 30
#define ARM64_SP 31

enum unwind_kind {
	UNWIND_UNKNOWN,
	UNWIND_VALUE, /* base + offset */
	UNWIND_LOAD, /* the word at base + offset, plus addend */
};

struct unwind_value {
	u8 kind; /* enum unwind_kind */
	u8 base;
	__s16 addend;
	s32 offset;
};

#define UNWIND_FIRST 0x1 /* a thread's first function, which has no caller */
#define UNWIND_SIGNAL 0x2 /* the kernel's signal frame is at the stack pointer */
#define UNWIND_INTERRUPTS 0x4 /* the caller's address is not a return address */
#define UNWIND_HAS_RECORD 0x8 /* the frame pointer points to the saved one and the return address */
#define UNWIND_NEW_STACK 0x10 /* it leaves its caller's stack for good before it calls anything */
/* Only for return addresses. Unless `spare` gives 0, the caller is on top of the suspended stack. */
#define UNWIND_SYSTEM_STACK 0x20
/* Its frame, of spare.offset bytes, may have a twin on top of the suspended stack, which C called. */
#define UNWIND_CALLBACK 0x40

/* The caller's stack pointer is the CFA. All zeros is a function whose caller cannot be found. */
struct unwind_rule {
	struct unwind_value cfa;
	struct unwind_value returns;
	struct unwind_value fp;
	struct unwind_value spare; /* rbx or x19, where code that aligns its stack keeps the CFA */
	u64 flags;
};

static inline struct unwind_value unwind_value(u8 base, s32 offset)
{
	return (struct unwind_value){ .kind = UNWIND_VALUE, .base = base, .offset = offset };
}

static inline struct unwind_value unwind_load(u8 base, s32 offset)
{
	return (struct unwind_value){ .kind = UNWIND_LOAD, .base = base, .offset = offset };
}

/* The rule at a function's first instruction. */
static inline struct unwind_rule unwind_entry_rule(bool is_arm64)
{
	if (is_arm64)
		return (struct unwind_rule){ .cfa = unwind_value(ARM64_SP, 0),
					     .returns = unwind_value(ARM64_LINK, 0),
					     .fp = unwind_value(ARM64_FP, 0),
					     .spare = unwind_value(ARM64_X19, 0) };
	return (struct unwind_rule){ .cfa = unwind_value(X86_64_SP, 8),
				     .returns = unwind_load(UNWIND_CFA, -8),
				     .fp = unwind_value(X86_64_FP, 0),
				     .spare = unwind_value(X86_64_BX, 0) };
}

/* The rule of a frame that is known only by its frame pointer, which on arm64 tells no CFA. */
static inline struct unwind_rule unwind_record_rule(bool is_arm64)
{
	u8 fp = is_arm64 ? ARM64_FP : X86_64_FP;

	return (struct unwind_rule){ .cfa = is_arm64 ? (struct unwind_value){ 0 } :
						       unwind_value(fp, 16),
				     .returns = unwind_load(fp, 8),
				     .fp = unwind_load(fp, 0),
				     .flags = UNWIND_HAS_RECORD };
}

#endif
