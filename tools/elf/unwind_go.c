// SPDX-License-Identifier: GPL-2.0-or-later
/* Rules from Go's table of functions, which tells how far each address has moved the stack. */
#include "elf/cfi_expression.h"
#include "elf/go.h"
#include "elf/unwind_builder.h"

#define WRITES_SP 0x2 /* among a function's flags */
#define CGO_GOROUTINE 48 /* where asmcgocall saves the goroutine that it left, or else 0 */
#define CGO_SP 40 /* and, in the second case, its stack pointer */

/* Go gives these no flag of their own that is the same in every release. */
static const struct {
	const char *name;
	u64 flags;
} special_functions[] = {
	{ "runtime.goexit", UNWIND_FIRST },
	{ "runtime.mstart", UNWIND_FIRST },
	{ "runtime.rt0_go", UNWIND_FIRST },
	{ "runtime.clone", UNWIND_NEW_STACK },
	{ "runtime.mcall", UNWIND_NEW_STACK },
	{ "runtime.morestack", UNWIND_NEW_STACK },
	{ "runtime.sigreturn", UNWIND_SIGNAL },
	{ "runtime.sigreturn__sigaction", UNWIND_SIGNAL },
	{ "runtime.asyncPreempt", UNWIND_INTERRUPTS },
	{ "runtime.sigpanic", UNWIND_INTERRUPTS },
	{ "runtime.sigpanic0", UNWIND_INTERRUPTS },
};

struct go_function {
	u64 start, size;
	u64 flags; /* UNWIND_* */
	bool writes_sp;
	const char *name;
	struct cursor deltas;
};

static struct cursor cursor_at(struct slice table, u64 offset)
{
	struct cursor c = { .at = table.at, .left = table.len };

	cursor_take(&c, offset, 1);
	return c;
}

static u64 flags_by_name(const char *name)
{
	if (strncmp(name, "runtime.", strlen("runtime.")) != 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(special_functions); i++)
		if (!strcmp(name, special_functions[i].name))
			return special_functions[i].flags;
	return 0;
}

/* Until Go 1.20, these two have no frame on x86-64. */
static struct unwind_rule make_switch_rule(const char *name)
{
	struct unwind_rule rule = unwind_entry_rule(false);

	if (!strcmp(name, "runtime.systemstack"))
		return (struct unwind_rule){ .spare = unwind_value(X86_64_SP, 0),
					     .flags = UNWIND_SYSTEM_STACK };
	if (strcmp(name, "runtime.asmcgocall") != 0)
		return (struct unwind_rule){ 0 };
	rule.cfa = unwind_load(X86_64_SP, CGO_SP);
	rule.cfa.addend = 8;
	rule.spare = unwind_load(X86_64_SP, CGO_GOROUTINE);
	rule.flags = UNWIND_SYSTEM_STACK;
	return rule;
}

/* @depth is how far the stack pointer is below where it was at the function's start. */
static struct unwind_rule make_rule(const struct go_function *function, bool is_arm64, s32 depth)
{
	struct unwind_rule rule = unwind_entry_rule(is_arm64);

	/* On arm64, a call that a signal injects has more on the stack than the table tells. */
	if (depth < 0 || depth > INT32_MAX / 2 ||
	    (is_arm64 && function->flags == UNWIND_INTERRUPTS))
		return (struct unwind_rule){ 0 };
	if (function->flags & ~(u64)UNWIND_INTERRUPTS)
		return (struct unwind_rule){ .flags = function->flags };
	/* After a switch of stacks, the stack pointer does not lead to the caller. */
	if (function->writes_sp && depth)
		return unwind_record_rule(is_arm64);
	if (function->writes_sp)
		return is_arm64 ? (struct unwind_rule){ 0 } : make_switch_rule(function->name);
	rule.cfa.offset += depth;
	rule.spare = (struct unwind_value){ 0 };
	rule.flags = function->flags;
	if (!depth)
		return rule;
	if (is_arm64)
		rule.returns = unwind_load(UNWIND_CFA, -depth);
	rule.fp = unwind_load(UNWIND_CFA, rule.returns.offset - 8);
	rule.flags |= UNWIND_HAS_RECORD;
	return rule;
}

/* The table has pairs: a change of the depth with its sign in the lowest bit, and a length. */
static void add_function(struct unwind_builder *builder, struct go_function *function, u8 unit)
{
	/* A signal handler returns to a function's first byte, and is looked up before it. */
	u64 early = function->flags == UNWIND_SIGNAL, at = 0;
	u32 depth = UINT32_MAX;

	if (!unwind_add_span(builder, function->start - early, function->size + early))
		return;
	while (at < function->size) {
		u32 change = (u32)cursor_leb128(&function->deltas, false);
		u64 length = cursor_leb128(&function->deltas, false) * unit;
		struct unwind_rule rule;

		if ((!change && at) || !length || length > function->size)
			return;
		depth += (change >> 1) ^ -(change & 1);
		rule = make_rule(function, builder->is_arm64, (s32)depth);
		unwind_add_rule(builder, function->start - early + at, &rule);
		at += length;
	}
}

bool unwind_add_go(struct unwind_builder *builder)
{
	struct pclntab_header header;
	struct slice table;

	if (!go_find_table(builder->file, &table, &header))
		return false;
	for (u64 i = 0; i < header.nr_functions; i++) {
		struct cursor entry = cursor_at(table, header.functions + 8 * i);
		u32 start = cursor_u32(&entry), deltas;
		struct cursor record = cursor_at(table, header.functions + cursor_u32(&entry));
		struct go_function function = { .start = header.text_start + start,
						.size = cursor_u32(&entry) - start };
		struct cursor name;

		/* The runtime's struct _func has these at 4, 16, and 37 or from Go 1.20 on 41. */
		cursor_take(&record, 4, 1);
		name = cursor_at(table, header.names + cursor_u32(&record));
		function.name = cursor_text(&name) ?: "";
		function.flags = flags_by_name(function.name);
		cursor_take(&record, 8, 1);
		deltas = cursor_u32(&record);
		cursor_take(&record, header.magic == GO_MAGIC_1_18 ? 17 : 21, 1);
		function.writes_sp = cursor_u8(&record) & WRITES_SP;
		function.deltas = cursor_at(table, header.pc_tables + deltas);
		/* Go's own linker lists C functions too, without deltas. */
		if (deltas && !entry.overrun && !record.overrun)
			add_function(builder, &function, header.instruction_size);
	}
	return true;
}
