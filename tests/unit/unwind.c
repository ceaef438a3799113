// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwinder, on stacks and rules that are written out by hand from the two ABIs. */
#include <nsstatedump/abi.h>

#include "lib/check.h"
#include "stacks/unwind.h"

#define SP 0x7000
#define OTHER_SP 0x5000
#define VECTORS 0x21046508001
#define TRAILER(words) OTHER_SP, 8ULL * (words), NSD_STACK_TRAILER_MAGIC

/* Functions of 0x100 bytes in one file, and a page of JIT code. */
enum {
	LEAF = 0x1000, /* has pushed nothing */
	MIDDLE = 0x1100, /* has pushed one word */
	START = 0x1200, /* has no caller */
	TRAMPOLINE = 0x1300, /* of a signal */
	WITHOUT_RULE = 0x1400,
	PENDING = 0x1500,
	ARM_LEAF = 0x1600,
	FRAMED = 0x1700, /* keeps a frame pointer */
	ARM_FRAMED = 0x1800,
	SWITCH =
		0x1900, /* has no frame; the word at its stack pointer says if it switched stacks */
	JIT = 0x2000,
};

static bool find_rule(void *context, struct mapping *mapping, u64 address,
		      const struct unwind_rule **found)
{
	struct unwind_rule *rule = context;
	u64 function = address & ~0xffULL;

	must(!mapping->anonymous);
	*rule = unwind_entry_rule(function == ARM_LEAF);
	if (function == MIDDLE)
		rule->cfa.offset = 16;
	if (function == FRAMED)
		*rule = unwind_record_rule(false);
	if (function == ARM_FRAMED)
		*rule = (struct unwind_rule){ .cfa = unwind_value(ARM64_SP, 32),
					      .returns = unwind_load(UNWIND_CFA, -24),
					      .fp = unwind_load(UNWIND_CFA, -32),
					      .flags = UNWIND_HAS_RECORD };
	if (function == SWITCH)
		*rule = (struct unwind_rule){ .spare = unwind_load(X86_64_SP, 0),
					      .flags = UNWIND_SYSTEM_STACK };
	if (function == START || function == TRAMPOLINE)
		*rule = (struct unwind_rule){ .flags = function == START ? UNWIND_FIRST :
									   UNWIND_SIGNAL };
	if (function != WITHOUT_RULE)
		*found = rule;
	return function != PENDING;
}

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct unwind_case {
	const char *arch;
	u64 regs[4]; /* x86-64: rbp, rsp, rip; arm64: fp, lr, sp, pc */
	u64 stack[80];
	size_t most;
	enum unwind_end end;
	const char *frames; /* an r marks a return address */
	size_t words; /* of the stack, if not 4 */
	u64 chain[5];
	bool in_kernel;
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
	{ "x86_64", { 0, SP, LEAF }, { TRAMPOLINE + 1, [21] = SP + 184, LEAF, START + 5 }, 8,
	  UNWIND_OUTERMOST, "1000 1301 1000 1205r ", 24 },
	{ "aarch64", { 0, TRAMPOLINE + 4, SP, ARM_LEAF }, { [69] = START + 4, SP + 640, ARM_LEAF }, 8,
	  UNWIND_OUTERMOST, "1600 1304 1600 1204r ", 80 },
	/* The kernel has set a handler's pc, but not its link register. In user mode that is chance. */
	{ "aarch64", { 0, START + 4, SP, ARM_LEAF }, { [69] = START + 4, SP + 640, ARM_LEAF + 8, [74] = VECTORS },
	  8, UNWIND_OUTERMOST, "1608 1204r ", 80, .in_kernel = true },
	{ "aarch64", { 0, START + 4, SP, ARM_LEAF }, { [69] = START + 4, SP + 640, ARM_LEAF + 8, [74] = VECTORS },
	  8, UNWIND_OUTERMOST, "1600 1204r ", 80 },
	{ "aarch64", { 0, TRAMPOLINE + 4, SP, ARM_LEAF }, { [69] = START + 4, SP + 640, ARM_LEAF + 8, [74] = VECTORS },
	  8, UNWIND_OUTERMOST, "1600 1304 1608 1204r ", 80, .in_kernel = true },
	/* The callers are on a suspended stack: after a signal, and in Go without a frame and with. */
	{ "x86_64", { 0, SP, LEAF }, { TRAMPOLINE + 1, [21] = OTHER_SP, LEAF, START + 5, TRAILER(1) }, 8,
	  UNWIND_OUTERMOST, "1000 1301 1000 1205r ", 27 },
	{ "x86_64", { 0, SP, LEAF }, { SWITCH + 5, 1, MIDDLE + 5, 0, START + 5, TRAILER(3) }, 8,
	  UNWIND_OUTERMOST, "1000 1905r 1105r 1205r ", 8 },
	{ "x86_64", { OTHER_SP, SP, LEAF }, { FRAMED + 5, 0, START + 5, TRAILER(2) }, 8,
	  UNWIND_OUTERMOST, "1000 1705r 1205r ", 6 },
	/* It is not used without a switch, nor as more of the first, nor if its size is wrong. */
	{ "x86_64", { 0, SP, LEAF }, { SWITCH + 5, 0, START + 5, TRAILER(1) }, 8, UNWIND_NO_CALLER,
	  "1000 1905r ", 6 },
	{ "x86_64", { 0, SP, LEAF }, { LEAF + 5, START + 5, TRAILER(1) }, 8, UNWIND_NO_CALLER,
	  "1000 1005r ", 5 },
	{ "x86_64", { 0, SP, LEAF }, { SWITCH + 5, 1, START + 5, TRAILER(4) }, 8, UNWIND_NO_CALLER,
	  "1000 1905r ", 6 },
	/* A return address of 0 does not show that the thread began there. */
	{ "x86_64", { 0, SP, LEAF }, { 0 }, 8, UNWIND_NO_MAPPING, "1000 " },
	/* Guesses count only if they lead to known code. */
	{ "x86_64", { 0, SP, WITHOUT_RULE }, { MIDDLE + 5, 0, START + 5 }, 8, UNWIND_OUTERMOST,
	  "1400 1105r 1205r " },
	{ "x86_64", { SP, SP, JIT }, { SP + 16, WITHOUT_RULE + 5, 0, START + 5 }, 8, UNWIND_OUTERMOST,
	  "2000 1405r 1205r " },
	{ "x86_64", { SP, SP, JIT }, { SP + 16, WITHOUT_RULE + 5, 0, 0x9000 }, 8, UNWIND_NO_RULE,
	  "2000 " },
	{ "x86_64", { SP, SP, JIT }, { SP, JIT + 5 }, 8, UNWIND_NO_RULE, "2000 2005r " },
	{ "x86_64", { SP + 8, SP, JIT }, { 0, SP + 8, JIT + 5 }, 8, UNWIND_NO_RULE, "2000 2005r " },
	/* It has pushed its caller's frame pointer, and not yet set its own. */
	{ "x86_64", { SP + 16, SP, JIT }, { SP + 16, JIT + 5, 0, START + 5 }, 8, UNWIND_OUTERMOST,
	  "2000 2005r 1205r " },
	{ "x86_64", { 7, SP, JIT }, { 7, MIDDLE + 5, 0, START + 5 }, 8, UNWIND_OUTERMOST,
	  "2000 1105r 1205r " },
	{ "aarch64", { SP, 0, SP, JIT }, { SP + 32, ARM_FRAMED + 4, [5] = ARM_FRAMED + 8, [9] = START + 4 },
	  8, UNWIND_OUTERMOST, "2000 1804r 1808r 1204r ", 10 },
	{ "aarch64", { SP + 16, ARM_FRAMED + 4, SP, WITHOUT_RULE }, { [3] = START + 4 }, 8,
	  UNWIND_OUTERMOST, "1400 1804r 1204r " },
	/* The kernel's chain goes on past the copy, while each function keeps a frame pointer. */
	{ "x86_64", { SP + 8, SP, LEAF }, { FRAMED + 1, SP + 64, FRAMED + 2 }, 8, UNWIND_OUTERMOST,
	  "1000 1701r 1702r 1703r 1205r ", 4, { LEAF, FRAMED + 2, FRAMED + 3, START + 5 } },
	{ "x86_64", { SP + 64, SP, FRAMED }, { 0 }, 8, UNWIND_NO_CALLER, "1700 1105r ", 4,
	  { FRAMED, MIDDLE + 5, START + 5 } },
	{ "x86_64", { SP, SP, FRAMED }, { SP + 64, FRAMED + 2 }, 8, UNWIND_NO_CALLER, "1700 1702r ", 4,
	  { FRAMED, FRAMED + 9, START + 5 } },
	{ "x86_64", { SP + 8, SP, JIT }, { 0, 0, START + 5 }, 8, UNWIND_OUTERMOST, "2000 1205r " },
	/* The return address is still in its register, and is signed. */
	{ "aarch64", { 0, 0x2aULL << 48 | (START + 4), SP, ARM_LEAF }, { 0 }, 8, UNWIND_OUTERMOST,
	  "1600 1204r " },
	{ "aarch64", { 0, 0x2aULL << 39 | (START + 4), SP, ARM_LEAF }, { 0 }, 8, UNWIND_OUTERMOST,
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
			.regs_mask = c->arch[0] == 'x' ? 7ULL << 6 : 15ULL << 29,
			.regs = c->regs,
			.stack = { .at = (const void *)c->stack, .len = 8 * (c->words ?: 4) },
			.fp_chain = c->chain,
			.in_kernel = c->in_kernel,
			.space = space,
			.find_rule = find_rule,
			.context = &rule,
		};
		enum unwind_end end;
		size_t count;

		while (c->chain[input.fp_count])
			input.fp_count++;
		end = unwind(&input, frames, c->most, &count);
		for (size_t i = 0; i < count; i++)
			buf_printf(&text, "%llx%s ", frames[i].address,
				   frames[i].is_return ? "r" : "");
		assert_string_equal(buf_str(&text), c->frames);
		assert_int_equal(end, c->end);
	}
	address_space_put(space);
}

#define RANDOM_RULES 16

static bool find_random_rule(void *context, struct mapping *mapping, u64 address,
			     const struct unwind_rule **found)
{
	const struct unwind_rule *rules = context;
	size_t function = address >> 8 & (RANDOM_RULES - 1);

	if (function)
		*found = &rules[function];
	return true;
}

static struct unwind_value random_register_rule(u64 *seed, u8 number)
{
	switch (random_below(seed, 8)) {
	case 0:
		return (struct unwind_value){ 0 };
	case 1:
		return unwind_value(number, 8 * (s32)random_below(seed, 2));
	case 2 ... 4:
		return unwind_load(UNWIND_CFA, -8 * (s32)random_below(seed, 5));
	default:
		return unwind_value(number, 0);
	}
}

static struct unwind_rule random_rule(u64 *seed, bool is_arm64)
{
	struct unwind_rule rule = unwind_entry_rule(is_arm64);

	if (!random_below(seed, 6))
		rule.cfa.base = random_below(seed, 4) ? rule.fp.base : rule.spare.base;
	rule.cfa.offset = 8 * (s32)random_below(seed, 6);
	rule.returns = unwind_load(UNWIND_CFA, random_below(seed, 8) ? -8 : -24);
	rule.fp = random_register_rule(seed, rule.fp.base);
	rule.spare = random_register_rule(seed, rule.spare.base);
	rule.flags = random_below(seed, 8) ? 0 : 1U << random_below(seed, 5);
	return rule;
}

static u64 random_word(u64 *seed, size_t words)
{
	if (random_below(seed, 8))
		return LEAF + random_below(seed, RANDOM_RULES) * 0x100 + 5;
	return random_below(seed, 8) ? SP + 8 * random_below(seed, (u32)words + 2) : 0;
}

/* Each space has other rules at the same addresses. */
static void a_cache_changes_no_walk(void **state)
{
	static struct step_cache cache;
	size_t callers = 0;
	u64 seed = 15;

	for (int round = 0; round < 400; round++) {
		bool is_arm64 = round % 2;
		struct unwind_rule rules[RANDOM_RULES];
		struct address_space *space = NULL;

		map(&space, LEAF, false);
		for (size_t i = 0; i < RANDOM_RULES; i++)
			rules[i] = random_rule(&seed, is_arm64);
		for (int sample = 0; sample < 100; sample++) {
			u64 stack[48], pc = random_word(&seed, 0), fp = SP + 64;
			const u64 regs[][5] = { { SP + 32, fp, SP, pc },
						{ SP + 32, fp, pc, SP, pc } };
			size_t most = 4 + random_below(&seed, 12), plain_count, count;
			struct unwind_frame plain[16], frames[16];
			struct unwind_input input = {
				.arch = unwind_arch_find(is_arm64 ? "aarch64" : "x86_64"),
				.regs_mask = is_arm64 ? 15ULL << 29 | 1 << 19 : 7ULL << 6 | 2,
				.regs = regs[is_arm64],
				.stack = { .at = (const void *)stack, .len = sizeof(stack) },
				.space = space,
				.find_rule = find_random_rule,
				.context = rules,
			};
			enum unwind_end end;

			for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
				stack[i] = random_word(&seed, ARRAY_SIZE(stack));
			end = unwind(&input, plain, most, &plain_count);
			input.cache = &cache;
			assert_int_equal(unwind(&input, frames, most, &count), end);
			assert_int_equal(count, plain_count);
			for (size_t i = 0; i < count; i++) {
				assert_int_equal(frames[i].address, plain[i].address);
				assert_int_equal(frames[i].is_return, plain[i].is_return);
			}
			callers += count > 4;
		}
		address_space_put(space);
	}
	assert_true(callers > 1000);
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
		cmocka_unit_test(a_cache_changes_no_walk),
		cmocka_unit_test(a_walk_needs_its_registers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
