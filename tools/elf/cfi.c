// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Expressions are evaluated with registers left as unknowns. That covers what compilers, PLTs and
 * signal frames use; any other gives UNWIND_UNKNOWN.
 */
#include "elf/cfi.h"

#include <dwarf.h>

#define X86_64_RIP 16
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
	bool pc_is_register;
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
	if (machine->pc_is_register && number == X86_64_RIP)
		return push(machine, (struct term){ .addend = machine->pc + offset });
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

static bool step(struct machine *machine, const Dwarf_Op *op)
{
	struct term *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, (struct term){ .addend = (u64)op->atom - DW_OP_lit0 });
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, (struct term){ .addend = op->number });
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, (u64)op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(machine, (struct term){ .kind = UNWIND_VALUE, .base = UNWIND_CFA });
	case DW_OP_plus_uconst:
		return top && add(top, op->number);
	case DW_OP_deref:
		return top && load(top);
	default:
		return machine->depth-- >= 2 && combine(op->atom, top - 1, top);
	}
}

/* With @is_location, the expression gives where the value is, unless it says otherwise. */
static struct unwind_value evaluate(struct machine machine, const Dwarf_Op *ops, size_t count,
				    bool is_location)
{
	struct unwind_value unknown = { .kind = UNWIND_UNKNOWN };
	struct term *top;

	if (count == 1 && ops->atom == DW_OP_regx && ops->number < UNWIND_REGISTERS)
		return (struct unwind_value){ .kind = UNWIND_VALUE, .base = (u8)ops->number };
	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		is_location = false;
		count--;
	}
	for (size_t i = 0; i < count; i++)
		if (!step(&machine, &ops[i]))
			return unknown;
	if (!machine.depth)
		return unknown;
	top = &machine.stack[machine.depth - 1];
	if ((is_location && !load(top)) || (s64)top->offset != (s32)top->offset ||
	    (s64)top->addend != (s32)top->addend)
		return unknown;
	return (struct unwind_value){ .kind = top->kind,
				      .base = top->base,
				      .offset = (s32)top->offset,
				      .addend = (s32)top->addend };
}

bool cfi_find_rule(Dwarf_CFI *cfi, u16 elf_machine, u64 address, struct unwind_rule *rule)
{
	struct machine machine = { .pc_is_register = elf_machine == EM_X86_64, .pc = address };
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op own[3], *ops;
	bool is_signal;
	size_t count;
	int returns;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	returns = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	if (returns < 0 || returns >= UNWIND_REGISTERS || dwarf_frame_cfa(frame, &ops, &count))
		return false;
	rule->cfa = evaluate(machine, ops, count, false);
	rule->return_register = (u8)returns;
	rule->is_signal = is_signal;
	for (int i = 0; i < UNWIND_REGISTERS; i++) {
		if (dwarf_frame_register(frame, i, own, &ops, &count))
			continue;
		/* libdw calls some preserved registers undefined; only a return address can be. */
		if (count)
			rule->registers[i] = evaluate(machine, ops, count, true);
		else if (!ops || i != returns)
			rule->registers[i].kind = UNWIND_SAME;
	}
	return true;
}
