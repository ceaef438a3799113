/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file's unwind rules as one compact, sorted block, which is used in place without a parser. */
#ifndef NSDUMP_ELF_UNWIND_TABLE_H
#define NSDUMP_ELF_UNWIND_TABLE_H

#include "elf/binary.h"

/* It points into its block. All zeros has no rule. */
struct unwind_table {
	struct slice block;
};

/* @block is aligned to 8, and came from the sandbox. False, and no rules, if it is damaged. */
bool unwind_table_open(struct unwind_table *table, struct slice block);
/* For an address in a process. NULL if there is no rule. It does not allocate. */
const struct unwind_rule *unwind_table_find(const struct unwind_table *table,
					    const struct placement *place, u64 address);

#endif
