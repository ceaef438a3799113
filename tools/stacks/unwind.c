// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/unwind.h"

#include <endian.h>
#include <string.h>

#define PERF_REGISTERS 64
#define NO 0xff

struct unwind_arch {
	const char *name;
	u8 sp, fp, link; /* by DWARF's numbers */
	u8 perf_pc;
	u8 from_perf[UNWIND_REGISTERS]; /* perf's number -> DWARF's */
	u64 address_mask; /* clears a signed return address's signature */
};

/* clang-format off */
static const struct unwind_arch architectures[] = {
	{ "x86_64", 7, 6, 16, 8,
	  { 0, 3, 2, 1, 4, 5, 6, 7, NO, NO, NO, NO, NO, NO, NO, NO,
	    8, 9, 10, 11, 12, 13, 14, 15, NO, NO, NO, NO, NO, NO, NO, NO }, UINT64_MAX },
	{ "aarch64", 31, 29, 30, 32,
	  { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 }, (1ULL << 48) - 1 },
};
/* clang-format on */

struct register_set {
	u64 values[UNWIND_REGISTERS + 1]; /* the last is UNWIND_CFA */
	u64 known;
};

struct unwinder {
	const struct unwind_arch *arch;
	struct register_set registers;
	u64 pc;
	bool is_return;
	u64 stack_start;
	struct slice stack;
};

const struct unwind_arch *unwind_arch_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (!strcmp(name, architectures[i].name))
			return &architectures[i];
	return NULL;
}

bool unwind_can_start(const struct unwind_arch *arch, u64 regs_mask, size_t size)
{
	return (regs_mask >> arch->perf_pc & 1) && (regs_mask >> arch->sp & 1) &&
	       size == (size_t)__builtin_popcountll(regs_mask) * sizeof(u64);
}

static void set(struct register_set *registers, unsigned int number, u64 value)
{
	registers->values[number] = value;
	registers->known |= 1ULL << number;
}

static void start_walk(struct unwinder *walk, u64 mask, const u64 *value)
{
	for (unsigned int i = 0; i < PERF_REGISTERS; i++) {
		if (!(mask >> i & 1))
			continue;
		if (i == walk->arch->perf_pc)
			walk->pc = *value;
		else if (i < UNWIND_REGISTERS && walk->arch->from_perf[i] != NO)
			set(&walk->registers, walk->arch->from_perf[i], *value);
		value++;
	}
	walk->stack_start = walk->registers.values[walk->arch->sp];
}

static bool evaluate(const struct unwinder *walk, const struct unwind_value *rule, u64 *value)
{
	u64 offset;

	if ((rule->kind != UNWIND_VALUE && rule->kind != UNWIND_LOAD) ||
	    !(walk->registers.known >> rule->base & 1))
		return false;
	*value = walk->registers.values[rule->base] + (u64)(s64)rule->offset;
	if (rule->kind == UNWIND_VALUE)
		return true;
	offset = *value - walk->stack_start;
	if (offset > walk->stack.len || walk->stack.len - offset < sizeof(*value))
		return false;
	memcpy(value, walk->stack.at + offset, sizeof(*value));
	*value = le64toh(*value) + (u64)(s64)rule->addend;
	return true;
}

/* In an epilogue, tables still point below the stack pointer for registers that are restored. */
static bool is_restored(const struct unwinder *walk, const struct unwind_value *rule)
{
	return !walk->is_return && rule->kind == UNWIND_LOAD && rule->base == UNWIND_CFA &&
	       walk->registers.values[UNWIND_CFA] + (u64)(s64)rule->offset < walk->stack_start;
}

/* Moves to the caller, whose address is 0 if there is none. False if it cannot be found. */
static bool step(struct unwinder *walk, const struct unwind_rule *rule)
{
	const struct unwind_value *returns = &rule->registers[rule->return_register];
	u64 cfa, value, sp = walk->registers.values[walk->arch->sp];
	struct register_set caller = { .known = 0 };

	if (returns->kind == UNWIND_UNKNOWN) {
		walk->pc = 0;
		return true;
	}
	/* Only a frame that was interrupted can still have its return address in a register. */
	if (!evaluate(walk, &rule->cfa, &cfa) ||
	    (!rule->is_signal && (cfa < sp || (walk->is_return && cfa == sp))) ||
	    (walk->is_return && returns->kind == UNWIND_SAME))
		return false;
	set(&walk->registers, UNWIND_CFA, cfa);
	for (unsigned int i = 0; i < UNWIND_REGISTERS; i++) {
		const struct unwind_value *saved = &rule->registers[i];

		if (evaluate(walk, saved, &value))
			set(&caller, i, value);
		else if ((saved->kind == UNWIND_SAME || is_restored(walk, saved)) &&
			 (walk->registers.known >> i & 1))
			set(&caller, i, walk->registers.values[i]);
	}
	if (!(caller.known >> rule->return_register & 1))
		return false;
	if (rule->registers[walk->arch->sp].kind != UNWIND_LOAD)
		set(&caller, walk->arch->sp, cfa);
	walk->registers = caller;
	walk->pc = caller.values[rule->return_register] & walk->arch->address_mask;
	walk->is_return = !rule->is_signal;
	return true;
}

/* JIT code has no tables, but keeps a frame pointer. */
static bool step_by_frame_pointer(struct unwinder *walk)
{
	const struct unwind_arch *arch = walk->arch;
	struct unwind_rule rule = { .cfa = { .kind = UNWIND_VALUE, .base = arch->fp, .offset = 16 },
				    .return_register = arch->link };

	rule.registers[arch->fp] =
		(struct unwind_value){ .kind = UNWIND_LOAD, .base = UNWIND_CFA, .offset = -16 };
	rule.registers[arch->link] =
		(struct unwind_value){ .kind = UNWIND_LOAD, .base = UNWIND_CFA, .offset = -8 };
	return step(walk, &rule);
}

enum unwind_end unwind(const struct unwind_input *input, struct unwind_frame *frames, size_t most,
		       size_t *count)
{
	struct unwinder walk = { .arch = input->arch, .stack = input->stack };
	bool in_jit = false;

	start_walk(&walk, input->regs_mask, input->regs);
	for (*count = 0; *count < most;) {
		u64 address = walk.pc - walk.is_return;
		struct mapping *mapping = address_space_find(input->space, address);
		const struct unwind_rule *rule = NULL;

		if (!mapping && *count)
			return UNWIND_NO_MAPPING;
		if (mapping && !mapping->anonymous &&
		    !input->find_rule(input->context, mapping, address, &rule))
			return UNWIND_NOT_READY;
		/* A signal handler returns to the start of its trampoline, not to behind a call. */
		frames[(*count)++] = (struct unwind_frame){
			.address = walk.pc,
			.is_return = walk.is_return && !(rule && rule->is_signal),
		};
		/* A JIT's helpers in its own program follow its convention. */
		in_jit = mapping && (mapping->anonymous || (in_jit && !rule));
		if (!rule && !in_jit)
			return mapping ? UNWIND_NO_RULE : UNWIND_NO_MAPPING;
		if (!(rule ? step(&walk, rule) : step_by_frame_pointer(&walk)))
			return UNWIND_NO_CALLER;
		if (!walk.pc)
			return UNWIND_OUTERMOST;
	}
	return UNWIND_TOO_DEEP;
}
