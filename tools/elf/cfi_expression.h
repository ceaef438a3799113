/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF's numbers of varying length, and its expressions as call frame information uses them. */
#ifndef NSDUMP_ELF_CFI_EXPRESSION_H
#define NSDUMP_ELF_CFI_EXPRESSION_H

#include "base/cursor.h"
#include "elf/unwind_rule.h"

static inline u8 cursor_u8(struct cursor *c)
{
	const char *at = cursor_take(c, 1, 1);

	return at ? (u8)*at : 0;
}

static inline u64 cursor_leb128(struct cursor *c, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = cursor_u8(c);
		value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while ((byte & 0x80) && shift < 64);
	return is_signed && (byte & 0x40) && shift < 64 ? value | ~0ULL << shift : value;
}

/* The value of a CFA's expression at @pc. *@uses_pc tells whether another @pc may change it. */
struct unwind_value cfi_evaluate_cfa(struct cursor code, u64 pc, bool *uses_pc);
/* The value of a register. With @is_location, the expression gives where that is. */
struct unwind_value cfi_evaluate_register(struct cursor code, bool is_location);

#endif
