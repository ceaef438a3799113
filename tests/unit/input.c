// SPDX-License-Identifier: GPL-2.0-or-later
/* Text that arrives through a pipe, cut at every byte. */
#include "base/input.h"
#include "lib/check.h"

#define expect(sent, wanted) expect_bytewise(sent, sizeof(sent) - 1, wanted)

static void expect_bytewise(const char *sent, size_t size, const char *wanted)
{
	struct input *in;
	int fds[2];

	must(!pipe(fds));
	must_succeed(input_from_fd(fds[0], "pipe", &in));
	for (size_t i = 0; i < size; i++) {
		must(write(fds[1], sent + i, 1) == 1);
		must_succeed(input_try_fill(in, 100));
	}
	close(fds[1]);
	must_succeed(input_fill(in, 100));
	assert_true(slice_is(input_slice(in), wanted));
	input_close(in);
}

static void utf16_becomes_utf8(void **state)
{
	expect("\xff\xfex\0\x3d\xd8\x00\xde", BYTE_ORDER_MARK "x\xf0\x9f\x98\x80");
	expect("\xfe\xff\0x\xd8\x3d\xde\x00", BYTE_ORDER_MARK "x\xf0\x9f\x98\x80");
}

static void broken_characters_are_replaced(void **state)
{
	expect("\xff\xfe\x3d\xd8x\0y", BYTE_ORDER_MARK "\xef\xbf\xbdx\xef\xbf\xbd");
}

static void only_a_mark_at_the_start_counts(void **state)
{
	expect("\xff", "\xff");
	expect("\xffx\xfe", "\xffx\xfe");
	expect("x\xff\xfey", "x\xff\xfey");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(utf16_becomes_utf8),
		cmocka_unit_test(broken_characters_are_replaced),
		cmocka_unit_test(only_a_mark_at_the_start_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
