// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwinder, on stacks and rules that are written out by hand from the two ABIs. */
#include "lib/check.h"
#include "stacks/unwind.h"

#define SP 0x7000
#define X86_RBP 6
#define X86_RSP 7
#define X86_RETURN 16
#define ARM_LINK 30
#define ARM_SP 31

/* Functions of 0x100 bytes in one file, and a page of JIT code. */
enum {
	LEAF = 0x1000, /* has pushed nothing */
	MIDDLE = 0x1100, /* has pushed one word */
	START = 0x1200, /* has no caller */
	TRAMPOLINE = 0x1300, /* of a signal; the interrupted pc and sp are on top of the stack */
	WITHOUT_RULE = 0x1400,
	PENDING = 0x1500,
	ARM_LEAF = 0x1600,
	JIT = 0x2000,
};

static struct unwind_value at(u8 kind, u8 base, s32 offset)
{
	return (struct unwind_value){ .kind = kind, .base = base, .offset = offset };
}

static bool find_rule(void *context, struct mapping *mapping, u64 address,
		      const struct unwind_rule **found)
{
	struct unwind_rule *rule = context;
	u64 function = address & ~0xffULL;

	must(!mapping->anonymous);
	*rule = (struct unwind_rule){ .cfa = at(UNWIND_VALUE, X86_RSP, function == MIDDLE ? 16 : 8),
				      .return_register = X86_RETURN };
	rule->registers[X86_RBP].kind = UNWIND_SAME;
	if (function != START)
		rule->registers[X86_RETURN] = at(UNWIND_LOAD, UNWIND_CFA, -8);
	if (function == TRAMPOLINE) {
		rule->is_signal = true;
		rule->registers[X86_RSP] = at(UNWIND_LOAD, X86_RSP, 8);
	}
	if (function == ARM_LEAF) {
		rule->cfa = at(UNWIND_VALUE, ARM_SP, 0);
		rule->return_register = ARM_LINK;
		rule->registers[ARM_LINK].kind = UNWIND_SAME;
	}
	if (function != WITHOUT_RULE)
		*found = rule;
	return function != PENDING;
}

static const struct unwind_case {
	const char *arch;
	u64 regs[3]; /* x86-64: rbp, rsp, rip; arm64: lr, sp, pc */
	u64 stack[4];
	size_t most;
	enum unwind_end end;
	const char *frames; /* an r marks a return address */
} cases[] = {
	/* clang-format off */
	{ "x86_64", { 0, SP, LEAF }, { MIDDLE + 5, 0, START + 5 }, 3, UNWIND_OUTERMOST,
	  "1000 1105r 1205r " },
	{ "x86_64", { 0, SP, LEAF }, { MIDDLE + 5, 0, START + 5 }, 2, UNWIND_TOO_DEEP,
	  "1000 1105r " },
	/* A call at a function's end returns to the next function's first byte. */
	{ "x86_64", { 0, SP, LEAF }, { START, 0, START + 5 }, 8, UNWIND_OUTERMOST,
	  "1000 1200r 1205r " },
	{ "x86_64", { 0, SP, MIDDLE }, { 0, MIDDLE + 5, 0, MIDDLE + 6 }, 8, UNWIND_NO_CALLER,
	  "1100 1105r 1106r " },
	{ "x86_64", { 0, SP, LEAF }, { 0x9000 }, 8, UNWIND_NO_MAPPING, "1000 " },
	{ "x86_64", { 0, SP, 0x9000 }, { START + 5 }, 8, UNWIND_NO_MAPPING, "9000 " },
	{ "x86_64", { 0, SP, LEAF }, { WITHOUT_RULE + 5 }, 8, UNWIND_NO_RULE, "1000 1405r " },
	{ "x86_64", { 0, SP, LEAF }, { PENDING + 5 }, 8, UNWIND_NOT_READY, "1000 " },
	{ "x86_64", { 0, SP, LEAF }, { TRAMPOLINE + 1, LEAF, SP + 24, START + 5 }, 8,
	  UNWIND_OUTERMOST, "1000 1301 1000 1205r " },
	{ "x86_64", { SP + 8, SP, JIT }, { 0, 0, START + 5 }, 8, UNWIND_OUTERMOST, "2000 1205r " },
	/* The return address is still in its register, and is signed. */
	{ "aarch64", { 0x2aULL << 48 | (START + 4), SP, ARM_LEAF }, { 0 }, 8, UNWIND_OUTERMOST,
	  "1600 1204r " },
	/* clang-format on */
};

static void map(struct address_space **space, u64 start, bool anonymous)
{
	struct mapping *mapping = malloc(sizeof(*mapping));

	must(mapping);
	*mapping = (struct mapping){ .users = 1,
				     .place = { .start = start, .length = 0x1000 },
				     .anonymous = anonymous };
	must(address_space_insert(space, mapping));
	mapping_put(mapping);
}

static void walks_give_their_frames_and_their_end(void **state)
{
	struct address_space *space = NULL;

	map(&space, LEAF, false);
	map(&space, JIT, true);
	for (const struct unwind_case *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		CLEANUP(buf_deinit) struct buf text = { 0 };
		struct unwind_frame frames[8];
		struct unwind_rule rule;
		struct unwind_input input = {
			.arch = unwind_arch_find(c->arch),
			.regs_mask = c->arch[0] == 'x' ? 7ULL << 6 : 7ULL << 30,
			.regs = c->regs,
			.stack = { .at = (const void *)c->stack, .len = sizeof(c->stack) },
			.space = space,
			.find_rule = find_rule,
			.context = &rule,
		};
		enum unwind_end end;
		size_t count;

		must(input.arch && unwind_can_start(input.arch, input.regs_mask, sizeof(c->regs)));
		end = unwind(&input, frames, c->most, &count);
		for (size_t i = 0; i < count; i++)
			buf_printf(&text, "%llx%s ", frames[i].address,
				   frames[i].is_return ? "r" : "");
		assert_string_equal(buf_str(&text), c->frames);
		assert_int_equal(end, c->end);
	}
	address_space_put(space);
}

static void a_walk_needs_its_registers(void **state)
{
	const struct unwind_arch *arch = unwind_arch_find("x86_64");

	assert_null(unwind_arch_find("vax"));
	assert_true(unwind_can_start(arch, 3 << 7, 16));
	assert_false(unwind_can_start(arch, 3 << 7, 8));
	assert_false(unwind_can_start(arch, 3 << 6, 16));
	assert_false(unwind_can_start(arch, 3 << 8, 16));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(walks_give_their_frames_and_their_end),
		cmocka_unit_test(a_walk_needs_its_registers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
