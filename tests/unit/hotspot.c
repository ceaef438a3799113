// SPDX-License-Identifier: GPL-2.0-or-later
/* What needs no JVM: the rules for generated code, and a JVM whose tables are not as expected. */
#include <errno.h>

#include "lib/check.h"
#include "stacks/hotspot/frame_rule.h"
#include "stacks/hotspot/layout.h"

#define CODE(text)                                    \
	{                                             \
		.at = (text), .len = sizeof(text) - 1 \
	}
#define IN_RBP (-1)

#define BANG "\x89\x84\x24\x00\xc0\xfe\xff"
#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOV_RBP_RSP "\x48\x8b\xec"
#define SUB_RSP_32 "\x48\x83\xec\x20"
#define SUB_RSP_40 "\x48\x83\xec\x28"
#define STORE_RBP_32 "\x48\x89\x6c\x24\x20"
#define ADD_RSP_32 "\x48\x83\xc4\x20"
#define ALIGN_RSP "\x48\x83\xe4\xf0"
#define CALL "\xe8\x00\x00\x01\x00"
#define JUMP_AWAY "\xe9\x00\x00\x01\x00"
#define LEAVE "\xc9"
#define RET "\xc3"

static bool every_call(const void *context, size_t offset)
{
	(void)context;
	(void)offset;
	return true;
}

static void the_return_address_is_found_from_any_instruction(void **state)
{
	static const struct {
		struct slice code;
		s64 frame_size;
		u8 base;
		s32 returns, saved_fp;
	} cases[] = {
		{ CODE(BANG PUSH_RBP SUB_RSP_32 CALL), 48, FRAME_SP, 0, IN_RBP },
		{ CODE(SUB_RSP_32 CALL), 48, FRAME_SP, 8, 0 },
		{ CODE(SUB_RSP_40 STORE_RBP_32 CALL), 48, FRAME_SP, 0, IN_RBP },
		{ CODE(STORE_RBP_32 CALL), 48, FRAME_SP, 40, IN_RBP },
		{ CODE(CALL), 48, FRAME_SP, 40, 32 },
		{ CODE("\x58" CALL), 48, FRAME_SP, 48, 40 },
		{ CODE("\xeb\xfe"), 48, FRAME_SP, 40, 32 },
		{ CODE(ADD_RSP_32 POP_RBP RET), 48, FRAME_SP, 40, 32 },
		{ CODE(POP_RBP JUMP_AWAY), 48, FRAME_SP, 8, 0 },
		{ CODE(RET), 48, FRAME_SP, 0, IN_RBP },
		/* Stubs. */
		{ CODE(PUSH_RBP MOV_RBP_RSP LEAVE RET), 0, FRAME_SP, 0, IN_RBP },
		{ CODE(MOV_RBP_RSP LEAVE RET), 0, FRAME_SP, 8, IN_RBP },
		{ CODE(ALIGN_RSP CALL LEAVE RET), 0, FRAME_FP, 8, 0 },
		{ CODE("\x74\x02\xeb\xfc" LEAVE RET), 0, FRAME_FP, 8, 0 },
		{ CODE(POP_RBP LEAVE RET), 0, FRAME_SAVED_FP, 8, 0 },
		{ CODE("\xff\x63\x40"), 0, FRAME_SP, 0, IN_RBP },
		{ CODE(ALIGN_RSP RET), 0, FRAME_UNKNOWN, 0, IN_RBP },
		{ CODE("\xeb\xfe"), 0, FRAME_UNKNOWN, 0, IN_RBP },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct frame_code code = { .code = cases[i].code,
					   .frame_size = cases[i].frame_size,
					   .is_described = every_call };
		struct frame_rule rule = frame_rule_find(&code, 0);

		if (rule.base != cases[i].base || rule.returns != cases[i].returns ||
		    (rule.has_saved_fp ? rule.saved_fp : IN_RBP) != cases[i].saved_fp)
			fail_msg("case %zu: base %d, %d, %d", i, rule.base, rule.returns,
				 rule.saved_fp);
	}
}

static void random_code_gives_a_bounded_rule(void **state)
{
	static const char likely[] = "\x55\x5d\xc9\xc3\x48\x81\x83\xec\xc4\x8b\xeb\x74\xe9\xfe\x00";
	u64 seed = 19;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		size_t size = 1 + random_below(&seed, 64);
		AUTO_FREE char *bytes = malloc(size);
		struct frame_code code = { .code = { .at = bytes, .len = size },
					   .frame_size = 48LL * random_below(&seed, 2),
					   .is_described = every_call };
		struct frame_rule rule;

		must(bytes);
		for (size_t i = 0; i < size; i++)
			bytes[i] = random_below(&seed, 4) ?
					   likely[random_below(&seed, sizeof(likely))] :
					   (char)random_below(&seed, 256);
		rule = frame_rule_find(&code, random_below(&seed, (u32)size));
		must(abs(rule.returns) < 1 << 21 && abs(rule.saved_fp) < 1 << 21);
	}
}

/* A JVM whose tables have only its version. Addresses count from its start. */
static struct {
	u64 unused, structs, types;
	u64 entries[2][6];
	u64 version;
	char type[64], field[64];
} fake = { .type = "Abstract_VM_Version", .field = "_vm_major_version" };

#define ADDRESS(member) offsetof(typeof(fake), member)

static bool read_fake(void *context, u64 address, void *to, size_t size)
{
	(void)context;
	return address <= sizeof(fake) && size <= sizeof(fake) - address &&
	       memcpy(to, (char *)&fake + address, size);
}

static void assert_refused(u64 version, int code, const char *message)
{
	struct jvm_memory memory = { .read = read_fake };
	struct jvm_layout layout;
	struct error *err;

	fake.version = version;
	err = jvm_layout_read(&memory, ADDRESS(structs), ADDRESS(types), &layout);
	must(err);
	assert_string_equal(err->message, message);
	assert_int_equal(must_fail(err), code);
}

static void a_jvm_that_is_not_known_is_refused(void **state)
{
	const u64 entry[] = { ADDRESS(type), ADDRESS(field), 0, true, 0, ADDRESS(version) };

	(void)state;
	memcpy(fake.entries[0], entry, sizeof(entry));
	fake.structs = ADDRESS(entries[0]);
	fake.types = ADDRESS(entries[1]);
	assert_refused(11, ENOTSUP, "it is JDK 11, and only 17, 21 and 25 are known");
	assert_refused(21, ENOTSUP, "its libjvm.so does not describe CodeCache::_heaps");
	assert_refused(0, EAGAIN, "its tables cannot be read");
	fake.structs = sizeof(fake);
	assert_refused(21, EAGAIN, "its tables cannot be read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_return_address_is_found_from_any_instruction),
		cmocka_unit_test(random_code_gives_a_bounded_rule),
		cmocka_unit_test(a_jvm_that_is_not_known_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
