// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding fields in a store's reply, which can be any bytes. */
#include "export/protobuf.h"
#include "lib/check.h"

static struct slice slice_of_buf(const struct buf *buf)
{
	return (struct slice){ .at = buf->data, .len = buf->len };
}

static void put_reply(struct buf *buf)
{
	size_t begun;

	pb_fixed64(buf, 3, UINT64_MAX);
	pb_text(buf, 1, "replaced by the next");
	begun = pb_begin(buf, 1);
	pb_int(buf, 1, 300);
	pb_text(buf, 2, "too many");
	pb_end(buf, begun);
	pb_int(buf, 1000, -1);
}

static void test_finds_the_last_among_unknown_fields(void **state)
{
	CLEANUP(buf_deinit) struct buf buf = { 0 };
	struct slice inner;

	put_reply(&buf);
	inner = pb_find(slice_of_buf(&buf), 1).bytes;
	assert_int_equal(pb_find(inner, 1).number, 300);
	assert_true(slice_is(pb_find(inner, 2).bytes, "too many"));
	assert_int_equal(pb_find(inner, 3).bytes.len, 0);
	buf.len--;
	assert_int_equal(pb_find(slice_of_buf(&buf), 1).bytes.len, 0);
}

static void test_stays_inside_a_damaged_message(void **state)
{
	CLEANUP(buf_deinit) struct buf buf = { 0 };
	u64 seed = 1, found = 0;

	put_reply(&buf);
	for (int round = 0; round < 20000; round++) {
		size_t len = 1 + random_below(&seed, (u32)buf.len);
		AUTO_FREE char *copy = malloc(len);
		struct slice field;

		must(copy);
		memcpy(copy, buf.data, len);
		for (u32 i = random_below(&seed, 4); i; i--)
			copy[random_below(&seed, (u32)len)] = (char)random_below(&seed, 256);
		field = pb_find((struct slice){ .at = copy, .len = len }, 1).bytes;
		must(!field.len || (field.at > copy && slice_end(field) <= copy + len));
		found += !!field.len;
	}
	assert_true(found > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_finds_the_last_among_unknown_fields),
		cmocka_unit_test(test_stays_inside_a_damaged_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
