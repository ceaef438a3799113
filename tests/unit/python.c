// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's half of reading CPython's frames, on records as the BPF program sends them. */
#include "lib/check.h"
#include "stacks/python/lines.h"
#include "stacks/python/stacks.h"
#include "stacks/python/weave.h"

#define TEXT(literal) ((struct slice){ .at = literal, .len = sizeof(literal) - 1 })

/* Addresses in the interpreter's loop, in the rest of it, and in a library. */
enum {
	LOOP = 0x1100,
	COLD_LOOP = 0x1900,
	CALL = 0x1500,
	LIBRARY = 0x8000,
};

static const struct python_build build = {
	.interpreter = { .text_start = 0x1000, .text_size = 0x1000 },
	.loop = { { .start = 0x1080, .size = 0x100 }, { .start = 0x1880, .size = 0x100 } },
};

static struct python_codes codes;

/* @starts has pairs of a position and its line, and then the end of the code. */
static void check_lines(u32 minor, struct slice table, const s32 *starts)
{
	struct python_lines lines = { .table = table, .first_line = 1, .minor = minor };

	assert_int_equal(python_line_at(&lines, -2), 1);
	for (; starts[1] >= 0; starts += 2)
		for (s32 position = starts[0]; position < starts[2]; position += 2)
			assert_int_equal(python_line_at(&lines, position), starts[1]);
	lines.table.len -= 8;
	lines.is_cut = true;
	assert_int_equal(python_line_at(&lines, starts[0] - 2), 0);
}

/* One function's table from each version, and what dis.findlinestarts() or co_lines() make of it. */
static void lines_are_those_that_python_gives(void **state)
{
	check_lines(
		9, TEXT("\x00\x01\x08\x01\x02\x01\x04\x01\x02\xff\x08\x02\x0c\x01\x08\x7f\x00\x4a"),
		(s32[]){ 0, 2, 8, 3, 10, 4, 14, 5, 16, 4, 24, 6, 36, 7, 44, 208, 318, -1 });
	check_lines(
		10,
		TEXT("\x08\x01\x02\x01\x04\x01\x02\x01\x08\xff\x0c\x02\x04\x01\x02\xff\x00\x7f"
		     "\xfe\x4b\xfe\x00\x24\x00"),
		(s32[]){ 0, 2, 8, 3, 10, 4, 14, 5, 16, 4, 24, 6, 36, 7, 40, 6, 42, 208, 586, -1 });
	check_lines(12,
		    TEXT("\x80\x00\xdb\x0d\x0e\x88\x01\xf0\x02\x04\x09\x11\xdc\x0c\x0d\x88\x61\xd8"
			 "\x0e\x0f\xf5\x03\x01\x0d\x11\xf0\x05\x00\x0e\x0f\xf0\x5c\x06\x00\x0d\x0e"
			 "\x88\x34\x80\x4b\xf8\xf4\x55\x06\x00\x10\x11\xf2\x00\x01\x09\x11\xd9\x0c"
			 "\x10\xf0\x03\x01\x09\x11\xfa"),
		    (s32[]){ 0,	 1,   2,  2, 12, 3, 14, 4, 26, 5, 28, 4, 40, 2,
			     42, 208, 48, 0, 50, 6, 66, 7, 70, 6, 72, 0, 78, -1 });
}

static void add_code(u64 id, struct slice name, u8 width)
{
	struct {
		struct python_code head;
		char name[16];
	} record = { .head = { .name = { .size = (u16)name.len, .width = width },
			       .file.width = 1,
			       .minor = 12,
			       .id = id } };

	memcpy(record.name, name.at, name.len);
	python_codes_add(&codes, (struct slice){ .at = (char *)&record, .len = sizeof(record) });
}

static const char *name_of(u64 id)
{
	struct runtime_frame frame;

	return python_codes_find(&codes, &(struct python_frame){ .code = id }, &frame) ?
		       frame.function :
		       "none";
}

static void names_become_utf8_and_last_two_generations(void **state)
{
	add_code(1, TEXT("gr\xf6\xdf"), 1);
	add_code(2, TEXT("\xa1\x4f\x00\xd8\x00\x00"), 2);
	add_code(3, TEXT("\xb7\x0b\x02\x00\x00\x00\x11\x00"), 4);
	add_code(4, TEXT("abc"), 3);
	add_code(5, TEXT("abc"), 0);
	assert_string_equal(name_of(1), "größ");
	assert_string_equal(name_of(2), "価\ufffd\ufffd");
	assert_string_equal(name_of(3), "𠮷\ufffd");
	assert_string_equal(name_of(4), "none");
	assert_string_equal(name_of(5), "none");
	python_codes_begin_generation(&codes);
	assert_string_equal(name_of(1), "größ");
	python_codes_begin_generation(&codes);
	assert_string_equal(name_of(1), "none");
}

static void random_codes_are_dropped_or_stay_in_bounds(void **state)
{
	size_t kept = 0;

	for (u64 id = 1, seed = 1; id < 20000; id++) {
		size_t size = sizeof(struct python_code) + random_below(&seed, 100);
		AUTO_FREE struct python_code *code = malloc(size);
		struct python_frame frame = { .code = id,
					      .position = (s32)random_below(&seed, 300) };
		struct runtime_frame found;

		must(code);
		for (size_t i = 0; i < size; i++)
			((u8 *)code)[i] = (u8)random_below(&seed, 256);
		code->id = id;
		code->minor = PYTHON_OLDEST + id % 3;
		code->name = code->file = (struct python_text){ .size = id % 13, .width = id % 5 };
		code->lines.size %= 80;
		python_codes_add(&codes, (struct slice){ .at = (char *)code, .len = size });
		if (!python_codes_find(&codes, &frame, &found))
			continue;
		kept++;
		must(strlen(found.function) <= 3U * code->name.size && found.line <= INT32_MAX);
	}
	must(kept > 1000 && kept < 19000);
	python_codes_deinit(&codes);
}

static void add_stack(struct python_stacks *stacks, u64 time, u64 registers)
{
	struct python_stack stack = { .cpu = 1, .time = time, .registers = registers, .pid = 7 };

	python_stacks_add(stacks, (struct slice){ .at = (char *)&stack, .len = sizeof(stack) });
}

static u64 time_found(const struct python_stacks *stacks, u64 time, u64 registers)
{
	struct python_stack wanted = { .cpu = 1, .time = time, .registers = registers, .pid = 7 };
	const struct python_stack *stack = python_stacks_find(stacks, &wanted);

	return stack ? stack->time : 0;
}

static void a_sample_gets_its_own_stack_or_none(void **state)
{
	struct python_stacks stacks = { 0 };

	assert_int_equal(time_found(&stacks, 100, 1), 0);
	add_stack(&stacks, 100, 1);
	add_stack(&stacks, 200, 1);
	add_stack(&stacks, 300, 2);
	assert_int_equal(time_found(&stacks, 99, 1), 100);
	assert_int_equal(time_found(&stacks, 101, 1), 100);
	assert_int_equal(time_found(&stacks, 199, 1), 200);
	assert_int_equal(time_found(&stacks, 290, 1), 200);
	assert_int_equal(time_found(&stacks, 301, 1), 0);
	assert_int_equal(time_found(&stacks, 301 + PYTHON_TIMES_APART, 2), 0);
	python_stacks_forget_before(&stacks, 300);
	assert_int_equal(time_found(&stacks, 200, 1), 0);
	assert_int_equal(time_found(&stacks, 301, 2), 300);
	python_stacks_deinit(&stacks);
	assert_int_equal(stacks.bytes, 0);
}

/*
 * In @native, L is the loop, C its cold part, i the rest of the interpreter, and x a library. In
 * @python, a letter is a frame, and a digit or ? makes it an entry: in that native frame, or in an
 * unknown one. A ~ ends a stack that is cut. In the result, a dot is a frame that is folded.
 */
static const char *woven(const char *native, const char *python)
{
	static struct runtime_chain chain;
	static char text[32];
	struct unwind_frame frames[16];
	struct runtime_sample sample = { .frames = frames, .count = strcspn(native, "~") };
	struct {
		struct python_stack head;
		struct python_frame frames[8];
	} stack = { 0 };
	enum runtime_outcome outcome;

	for (size_t i = 0; i < sample.count; i++)
		frames[i] = (struct unwind_frame){ .address = native[i] == 'L' ? LOOP :
							      native[i] == 'C' ? COLD_LOOP :
							      native[i] == 'i' ? CALL :
										 LIBRARY,
						   .sp = 0x7fffffe00 + 0x100 * i,
						   .is_return = i };
	for (const char *at = python; at && *at; at++) {
		if (*at == '~')
			stack.head.end = PYTHON_STACK_CUT;
		else if (*at >= 'a')
			stack.frames[stack.head.count++].code = (u64)*at;
		else
			stack.frames[stack.head.count - 1].entry =
				*at == '?' ? PYTHON_ENTRY_UNKNOWN : (u32)frames[*at - '0'].sp + 9;
	}
	sample.end = native[sample.count] ? UNWIND_NO_CALLER : UNWIND_OUTERMOST;
	chain.count = 0;
	chain.is_truncated = sample.end != UNWIND_OUTERMOST;
	outcome = python_weave(&build, python ? &stack.head : NULL, &codes, &sample, &chain);
	if (outcome != RUNTIME_WOVEN)
		return outcome == RUNTIME_LOST ? "lost" : "native";
	for (size_t i = 0; i < chain.count; i++)
		text[i] = (char)(chain.entries[i] & NSD_CHAIN_FRAME    ? *chain.frames[i].function :
				 chain.entries[i] & NSD_CHAIN_INTERNAL ? '.' :
									 'x');
	strcpy(text + chain.count, chain.is_truncated ? "~" : "");
	return text;
}

static void frames_follow_the_call_that_runs_them(void **state)
{
	add_code('a', TEXT("a"), 1);
	add_code('b', TEXT("b"), 1);
	add_code('c', TEXT("c"), 1);
	assert_string_equal(woven("xiLixiLii", "ab2c6"), "x..ab.x..c.x");
	assert_string_equal(woven("xCixiLii", "a?b?"), "x.a.x..b.x");
	/* A call that has just begun. */
	assert_string_equal(woven("LxLi", "a2"), ".x.ax");
	assert_string_equal(woven("LxLi", "a?"), ".x.ax");
	assert_string_equal(woven("Lii", ""), "native");
	/* Either stack is cut. */
	assert_string_equal(woven("xLix~", "a1b?c?"), "x.a.xbc~");
	assert_string_equal(woven("LxLxLi", "a0bc~"), ".ax.bc~");
	/* They do not agree, a frame is unlinked, a code is missing, or nothing was read. */
	assert_string_equal(woven("LxLi", "a2b0"), "lost");
	assert_string_equal(woven("Lxi", "a?b?"), "lost");
	assert_string_equal(woven("Lxi", "ab"), "lost");
	assert_string_equal(woven("Lxi", "az0"), "lost");
	assert_string_equal(woven("xLi", ""), "lost");
	assert_string_equal(woven("xLi", NULL), "lost");
	assert_string_equal(woven("xii", NULL), "native");
	python_codes_deinit(&codes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_are_those_that_python_gives),
		cmocka_unit_test(names_become_utf8_and_last_two_generations),
		cmocka_unit_test(random_codes_are_dropped_or_stay_in_bounds),
		cmocka_unit_test(a_sample_gets_its_own_stack_or_none),
		cmocka_unit_test(frames_follow_the_call_that_runs_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
