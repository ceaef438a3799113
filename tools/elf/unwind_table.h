/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file's unwind rules as one compact, sorted block, which is used in place without a parser. */
#ifndef NSDUMP_ELF_UNWIND_TABLE_H
#define NSDUMP_ELF_UNWIND_TABLE_H

#include "elf/segment.h"
#include "elf/unwind_rule.h"

/* Slim files keep their block in this section, so another layout needs another magic number. */
#define UNWIND_SECTION ".nsdump.unwind"
#define UNWIND_MAGIC 0x31574e55
#define UNWIND_PAGE 4096

/* Then come the segments, the rules, each page's first row and one more, and the rows. */
struct unwind_header {
	u32 magic;
	u32 nr_segments, nr_rules, nr_pages;
	u64 base; /* the file's own address of the first page */
};

/* It holds up to the next row, which may be in a later page. */
struct unwind_row {
	u16 offset; /* in its page */
	u16 rule; /* counting from 1; 0 is none */
};

/* It points into its block. All zeros has no rule. */
struct unwind_table {
	struct slice block;
	struct slice segments;
	const struct unwind_rule *rules;
	const u32 *pages;
	const struct unwind_row *rows;
	u64 base;
	u32 nr_pages;
	struct slice description; /* what follows the rows: see `describe` in extract.h */
};

/* @block is aligned to 8, and came from the sandbox. False, and no rules, if it is damaged. */
bool unwind_table_open(struct unwind_table *table, struct slice block);
/* For an address in a process. NULL if there is no rule. It does not allocate. */
const struct unwind_rule *unwind_table_find(const struct unwind_table *table,
					    const struct placement *place, u64 address);

#endif
