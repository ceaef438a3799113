// SPDX-License-Identifier: GPL-2.0-or-later
/* Rules from Go's table of functions, which tells how far each address has moved the stack. */
#include "elf/cfi_expression.h"
#include "elf/go.h"
#include "elf/unwind_builder.h"

#define MAX_DEPTH (INT32_MAX / 2)
#define WRITES_SP 0x2 /* among a function's flags */
/* Where asmcgocall saves the goroutine that it left; or else 0, and its stack pointer. */
#define X86_64_CGO_GOROUTINE 48
#define X86_64_CGO_SP 40
#define ARM64_CGO_GOROUTINE 0
#define ARM64_CGO_SP 8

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
	bool has_stale_records;
	s32 frame_size; /* its first depth; assembly may add to that */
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

/* Until Go 1.20, these two have no frame on x86-64. On arm64 they replace their frame pointer. */
static struct unwind_rule make_switch_rule(const char *name, bool is_arm64)
{
	struct unwind_rule rule = unwind_entry_rule(is_arm64);
	u8 sp = is_arm64 ? ARM64_SP : X86_64_SP;

	if (!strcmp(name, "runtime.systemstack"))
		return (struct unwind_rule){ .spare = unwind_value(sp, 0),
					     .flags = UNWIND_SYSTEM_STACK };
	if (strcmp(name, "runtime.asmcgocall") != 0)
		return (struct unwind_rule){ 0 };
	rule.cfa = unwind_load(sp, is_arm64 ? ARM64_CGO_SP : X86_64_CGO_SP);
	rule.cfa.addend = is_arm64 ? 16 : 8;
	rule.returns = unwind_load(UNWIND_CFA, -rule.cfa.addend);
	rule.spare = unwind_load(sp, is_arm64 ? ARM64_CGO_GOROUTINE : X86_64_CGO_GOROUTINE);
	rule.flags = UNWIND_SYSTEM_STACK;
	return rule;
}

/* After a switch of stacks, the stack pointer does not lead to the caller. */
static struct unwind_rule make_rule_without_sp(const struct go_function *function, bool is_arm64,
					       s32 depth)
{
	struct unwind_rule rule = make_switch_rule(function->name, is_arm64);

	if (!depth)
		return is_arm64 ? (struct unwind_rule){ 0 } : rule;
	if (is_arm64 && rule.flags)
		return rule;
	rule = unwind_record_rule(is_arm64);
	if (is_arm64)
		rule.cfa = unwind_value(ARM64_FP, function->frame_size + 8);
	if (!strcmp(function->name, "runtime.cgocallback")) {
		rule.flags |= UNWIND_CALLBACK;
		rule.spare.offset = depth + (is_arm64 ? 0 : 8);
	}
	return rule;
}

/* @depth is how far the stack pointer is below where it was at the function's start. */
static struct unwind_rule make_rule(const struct go_function *function, bool is_arm64, s32 depth,
				    bool trusts_sp)
{
	struct unwind_rule rule = unwind_entry_rule(is_arm64);

	/* On arm64, a call that a signal injects has more on the stack than the table tells. */
	if (depth < 0 || depth > MAX_DEPTH || (is_arm64 && function->flags == UNWIND_INTERRUPTS))
		return (struct unwind_rule){ 0 };
	if (function->flags & ~(u64)UNWIND_INTERRUPTS)
		return (struct unwind_rule){ .flags = function->flags };
	if (!trusts_sp)
		return make_rule_without_sp(function, is_arm64, depth);
	rule.cfa.offset += depth;
	rule.spare = (struct unwind_value){ 0 };
	rule.flags = function->flags;
	if (!depth)
		return rule;
	if (is_arm64)
		rule.returns = unwind_load(UNWIND_CFA, -function->frame_size);
	rule.fp = unwind_load(UNWIND_CFA, rule.returns.offset - 8);
	rule.flags |= function->has_stale_records ? 0 : UNWIND_HAS_RECORD;
	return rule;
}

static void add_rule(struct unwind_builder *builder, const struct go_function *function,
		     u64 address, s32 depth, bool trusts_sp)
{
	struct unwind_rule rule = make_rule(function, builder->is_arm64, depth, trusts_sp);

	unwind_add_rule(builder, address, &rule);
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
		u64 address = function->start - early + at;
		s32 before = (s32)depth;

		if ((!change && at) || !length || length > function->size)
			return;
		depth += (change >> 1) ^ -(change & 1);
		/* arm64's frame pointer is set after the stack grows, and restored before it shrinks. */
		if (builder->is_arm64 && !depth && before > 0)
			add_rule(builder, function, address - 4, before, true);
		if (builder->is_arm64 && depth && depth <= MAX_DEPTH && !function->frame_size) {
			function->frame_size = (s32)depth;
			add_rule(builder, function, address, (s32)depth, true);
			address += min(length, (u64)8);
		}
		add_rule(builder, function, address, (s32)depth, !function->writes_sp);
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
		/* On arm64, these releases move a stack without adjusting its saved frame pointers. */
		function.has_stale_records = builder->is_arm64 && header.magic == GO_MAGIC_1_18;
		function.deltas = cursor_at(table, header.pc_tables + deltas);
		/* It has a frame in C's style, which is left to be read from the machine code. */
		if (builder->is_arm64 && !strcmp(function.name, "crosscall2"))
			continue;
		/* Go's own linker lists C functions too, without deltas. */
		if (deltas && !entry.overrun && !record.overrun)
			add_function(builder, &function, header.instruction_size);
	}
	return true;
}
