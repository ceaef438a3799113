/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bounds of functions that no symbol gives, as the unwind table shows them. A slim ELF has them
 * in a section of its own. For use inside the sandbox.
 */
#ifndef NSDUMP_ELF_BOUNDS_H
#define NSDUMP_ELF_BOUNDS_H

#include "elf/inspect.h"
#include "elf/symbol_table.h"

/*
 * Numbers in ULEB128. The first is 1 if these functions and the symbols cover the code. Two follow
 * for each function: its distance from the end of the one before, and twice its size, plus 1 if it
 * has no caller.
 */
#define BOUNDS_SECTION ".nsdump.bounds"

/* All zeros has none. */
struct function_bounds {
	struct ranges ranges; /* the value is whether the function has no caller */
	bool cover_code;
	u64 entry;
};

/* Appends the section's contents for @file, from its symbols and unwind_build()'s @entries. */
void bounds_encode(const struct elf_file *file, const struct functions *functions,
		   const struct ranges *entries, struct buf *out);

/* From a slim ELF. False when memory runs out. */
bool bounds_read(struct function_bounds *bounds, const struct elf_file *file);
struct code_facts bounds_find(const struct function_bounds *bounds,
			      const struct symbol_table *symbols, u64 address);

#endif
