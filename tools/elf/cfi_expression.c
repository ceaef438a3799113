// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Expressions are evaluated with registers left as unknowns. That covers what compilers, PLTs and
 * signal frames use; any other gives UNWIND_UNKNOWN.
 */
#include "elf/cfi_expression.h"

#include <dwarf.h>

#define MAX_STACK 8

struct term {
	u8 kind; /* UNWIND_VALUE or UNWIND_LOAD; UNWIND_UNKNOWN is a constant */
	u8 base;
	u64 offset;
	u64 addend; /* the constant, or what is added to a load */
};

struct machine {
	struct term stack[MAX_STACK];
	size_t depth;
	bool uses_pc;
	u64 pc;
};

static bool push(struct machine *machine, struct term term)
{
	if (machine->depth == MAX_STACK)
		return false;
	machine->stack[machine->depth++] = term;
	return true;
}

static bool push_register(struct machine *machine, u64 number, u64 offset)
{
	/* A PLT's rule looks at the address's low bits, which loading does not change. */
	if (machine->pc && number == X86_64_PC) {
		machine->uses_pc = true;
		return push(machine, (struct term){ .addend = machine->pc + offset });
	}
	return number < UNWIND_REGISTERS &&
	       push(machine,
		    (struct term){ .kind = UNWIND_VALUE, .base = (u8)number, .offset = offset });
}

static bool add(struct term *term, u64 constant)
{
	*(term->kind == UNWIND_VALUE ? &term->offset : &term->addend) += constant;
	return true;
}

static bool load(struct term *term)
{
	if (term->kind != UNWIND_VALUE)
		return false;
	term->kind = UNWIND_LOAD;
	return true;
}

static bool combine(u8 atom, struct term *left, const struct term *right)
{
	if (right->kind)
		return false;
	if (atom == DW_OP_plus || atom == DW_OP_minus)
		return add(left, atom == DW_OP_plus ? right->addend : -right->addend);
	if (left->kind)
		return false;
	if (atom == DW_OP_and)
		left->addend &= right->addend;
	else if (atom == DW_OP_ge)
		left->addend = (s64)left->addend >= (s64)right->addend;
	else if (atom == DW_OP_shl && right->addend < 64)
		left->addend <<= right->addend;
	else
		return false;
	return true;
}

static bool push_constant(struct machine *machine, u64 constant)
{
	return push(machine, (struct term){ .addend = constant });
}

static bool step(struct machine *machine, struct cursor *code)
{
	struct term *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;
	u8 atom = cursor_u8(code);

	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(machine, (u64)atom - DW_OP_lit0);
	case DW_OP_const1u:
		return push_constant(machine, cursor_u8(code));
	case DW_OP_const2u:
		return push_constant(machine, cursor_u16(code));
	case DW_OP_const4u:
		return push_constant(machine, cursor_u32(code));
	case DW_OP_constu:
	case DW_OP_consts:
		return push_constant(machine, cursor_leb128(code, atom == DW_OP_consts));
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, (u64)atom - DW_OP_breg0, cursor_leb128(code, true));
	case DW_OP_plus_uconst:
		return top && add(top, cursor_leb128(code, false));
	case DW_OP_deref:
		return top && load(top);
	default:
		return machine->depth-- >= 2 && combine(atom, top - 1, top);
	}
}

static struct unwind_value evaluate(struct machine *machine, struct cursor code, bool is_location)
{
	struct unwind_value unknown = { .kind = UNWIND_UNKNOWN };
	struct term *top;

	while (code.left)
		if (!step(machine, &code))
			return unknown;
	if (!machine->depth || code.overrun)
		return unknown;
	top = &machine->stack[machine->depth - 1];
	if ((is_location && !load(top)) || (s64)top->offset != (s32)top->offset ||
	    (s64)top->addend != (__s16)top->addend)
		return unknown;
	return (struct unwind_value){ .kind = top->kind,
				      .base = top->base,
				      .offset = (s32)top->offset,
				      .addend = (__s16)top->addend };
}

struct unwind_value cfi_evaluate_cfa(struct cursor code, u64 pc, bool *uses_pc)
{
	struct machine machine = { .pc = pc };
	struct unwind_value value = evaluate(&machine, code, false);

	*uses_pc = machine.uses_pc;
	return value;
}

struct unwind_value cfi_evaluate_register(struct cursor code, bool is_location)
{
	struct machine machine = { .stack = { { .kind = UNWIND_VALUE, .base = UNWIND_CFA } },
				   .depth = 1 };

	return evaluate(&machine, code, is_location);
}
