/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How to get the caller's registers at one address: call frame information, already evaluated. */
#ifndef NSDUMP_ELF_UNWIND_RULE_H
#define NSDUMP_ELF_UNWIND_RULE_H

#include "base/util.h"

/* By DWARF's numbers. Enough for the general registers of x86-64 and arm64. */
#define UNWIND_REGISTERS 32
#define UNWIND_CFA UNWIND_REGISTERS /* as a base: the canonical frame address */

enum unwind_kind {
	UNWIND_UNKNOWN,
	UNWIND_SAME,
	UNWIND_VALUE, /* base + offset */
	UNWIND_LOAD, /* the word at base + offset, plus addend */
};

struct unwind_value {
	u8 kind; /* enum unwind_kind */
	u8 base;
	s32 offset;
	s32 addend;
};

struct unwind_rule {
	struct unwind_value cfa; /* UNWIND_UNKNOWN where the file has no rule */
	struct unwind_value registers[UNWIND_REGISTERS];
	u8 return_register;
	u8 is_signal; /* the caller was interrupted: its address is not a return address */
};

#endif
