/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the block of a struct unwind_table. For use inside the sandbox. */
#ifndef NSDUMP_ELF_UNWIND_BUILDER_H
#define NSDUMP_ELF_UNWIND_BUILDER_H

#include "base/intern.h"
#include "base/ranges.h"
#include "elf/elf_file.h"
#include "elf/unwind_table.h"

/* Addresses in these two count from the builder's base. */
struct rule_change {
	u32 address;
	u32 rule; /* as in struct unwind_row */
};

struct rule_span {
	u32 start, end;
	u32 first, count; /* of the changes */
	bool is_coarse; /* its rules may hold only at calls */
};

struct numbered_rule {
	struct unwind_rule rule;
	u32 number; /* as in struct unwind_row */
};

struct unwind_builder {
	const struct elf_file *file;
	bool is_arm64;
	bool failed;
	u64 base, size; /* of all executable segments together */
	struct buf segments;
	struct intern rules;
	struct numbered_rule recent[UINT8_MAX + 1]; /* a few dozen make up most of any file */
	VEC(struct rule_span) spans;
	VEC(struct rule_change) changes;
};

/*
 * Appends the block to @out, if given, unless the file is not for x86-64 or arm64. @debug is the
 * file's debug file, and need not be open. Unless the file is a slim one, @entries, if given, gets
 * each function in order; the value is whether it is a thread's first.
 */
void unwind_build(const struct elf_file *file, const struct elf_file *debug, struct buf *out,
		  struct ranges *entries);

/* Begins a function, unless it lies outside the code. Of two with one start, the first counts. */
bool unwind_add_span(struct unwind_builder *builder, u64 start, u64 size);
/* The same, but if the last span ends at @start, that one grows. */
bool unwind_extend_span(struct unwind_builder *builder, u64 start, u64 size);
/* Sets the rule from @address to the end of the last span. Addresses must not go down. */
void unwind_add_rule(struct unwind_builder *builder, u64 address, const struct unwind_rule *rule);

/* From Go's table of functions. False if the file has none. */
bool unwind_add_go(struct unwind_builder *builder);
/* From the machine code between the spans, which must be sorted, and in the coarse ones. */
void unwind_add_code(struct unwind_builder *builder);

#endif
