// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/consume.h"
#include "base/file.h"
#include "base/input.h"
#include "base/intern.h"
#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "lib/check.h"

#define NEW_YEAR (1767225600 * NSEC_PER_SEC)

static void a_moved_buffer_arrives_whole(void **state)
{
	static const size_t sizes[] = { 0, 1, 4095, 1 << 20, (3 << 20) + 17 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CLEANUP(buf_deinit) struct buf expected = { 0 };
		CLEANUP(buf_deinit) struct buf to = { 0 };
		struct buf from = { 0 };
		u64 seed = i + 1;

		buf_add_str(&expected, "before");
		buf_add_str(&to, "before");
		while (from.len < sizes[i])
			buf_add_char(&from, (char)(1 + random_below(&seed, 255)));
		buf_add(&expected, from.data, from.len);
		buf_move(&to, &from);
		assert_null(from.data);
		assert_int_equal(to.len, expected.len);
		assert_memory_equal(to.data, expected.data, to.len);
	}
}

static void table_agrees_with_an_array(void **state)
{
	CLEANUP(table_deinit) struct table table = { 0 };
	u64 values[300] = { 0 }, seed = 1;

	for (u64 i = 1; i < 50000; i++) {
		u32 key = random_below(&seed, ARRAY_SIZE(values));

		values[key] = random_below(&seed, 2) ? i : 0;
		if (values[key])
			must(table_put(&table, key, i));
		else
			table_remove(&table, key);
		key = random_below(&seed, ARRAY_SIZE(values));
		assert_int_equal(table_get(&table, key), values[key]);
	}
}

static void interning_numbers_distinct_bytes(void **state)
{
	CLEANUP(intern_deinit) struct intern set = { 0 };

	assert_int_equal(intern_add(&set, "a\0b", 3), 0);
	assert_int_equal(intern_add_str(&set, "a"), 1);
	assert_int_equal(intern_add(&set, NULL, 0), 2);
	assert_int_equal(intern_add(&set, "a\0b", 3), 0);
	assert_int_equal(intern_find(&set, "b", 1), INTERN_NONE);
	assert_memory_equal(intern_get(&set, 0), "a\0b", 4);
}

static void expect_text(void (*add)(struct buf *, const char *), const char *text,
			const char *expected)
{
	CLEANUP(buf_deinit) struct buf buf = { 0 };

	add(&buf, text);
	assert_string_equal(buf_str(&buf), expected);
}

static void text_stays_text(void **state)
{
	expect_text(text_add_json, "a\"\\\n</script>", "\"a\\\"\\\\\\u000a\\u003c/script>\"");
	expect_text(text_add_json, "é\xff", "\"é\xef\xbf\xbd\"");
	/* An overlong form, a surrogate and a character that is cut short. */
	expect_text(text_add_printable, "\xc0\xaf\xed\xa0\x80\xe2\x82",
		    "\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
	expect_text(text_add_printable, "\033[2J\xc2\x9b日本", "\\x1b[2J\\xc2\\x9b日本");
	expect_text(text_add_quoted, "a \"b\"\\\t", "\"a \\\"b\\\"\\\\\\x09\"");
	expect_text(text_add_utf8, "\n\x80", "\n\xef\xbf\xbd");
}

static void numbers_are_parsed_whole(void **state)
{
	static const char *const wrong[] = { "", "-1", " 1", "1x", "18446744073709551616" };
	u64 value = 0, step = 0;

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		assert_false(text_parse_u64(wrong[i], UINT64_MAX, &value));
		assert_false(times_parse_decimal(wrong[i], 1, &value, NULL));
	}
	assert_false(text_parse_u64("11", 10, &value));
	assert_true(times_parse_decimal("1767225600.123456789", NSEC_PER_SEC, &value, &step));
	assert_int_equal(value, NEW_YEAR + 123456789);
	assert_true(times_parse_decimal("812.25", NSEC_PER_MSEC, &value, &step));
	assert_int_equal(value, 812250000);
	assert_int_equal(step, 10000);
}

static u64 iso(const char *text)
{
	u64 ns;

	return times_parse_iso(text, &ns, NULL) ? ns : 0;
}

static void dates_are_exact_or_refused(void **state)
{
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	assert_int_equal(iso("2026-01-01T00:00:00Z"), NEW_YEAR);
	assert_int_equal(iso("20260101T053000,5+0530"), NEW_YEAR + NSEC_PER_SEC / 2);
	assert_int_equal(iso("2025-12-31 19:00 -05"), NEW_YEAR);
	assert_int_equal(iso("2026-01-01 01:00:00"), NEW_YEAR);
	assert_int_equal(iso("2026-07-01T02:00:00"), iso("2026-07-01T00:00:00Z"));
	assert_int_equal(iso("2026-02-30T00:00:00Z"), 0);
	assert_int_equal(iso("2026-01-01T00:00:00 CET"), 0);
	/* The hours that the clock skips and repeats. */
	assert_int_equal(iso("2026-03-29T02:30:00"), 0);
	assert_int_equal(iso("2026-10-25T02:30:00"), 0);
}

static void a_pipe_is_read_by_lines_up_to_a_limit(void **state)
{
	struct input *in = NULL;
	const char *line;
	size_t len;
	int fds[2];

	must(!pipe(fds));
	must_succeed(input_from_fd(fds[0], "pipe", &in));
	must_succeed(input_try_fill(in, 1));
	assert_false(in->eof || input_len(in));
	must_succeed(write_all(fds[1], "pipe", "one\r\nthe last", 13));
	close(fds[1]);
	must_succeed(input_line(in, 5, &line, &len));
	assert_int_equal(len, 5);
	assert_int_equal(must_fail(input_line(in, 5, &line, &len)), E2BIG);
	must_succeed(input_line(in, 8, &line, &len));
	assert_memory_equal(line, "the last", 8);
	must_succeed(input_line(in, 8, &line, &len));
	assert_null(line);
	assert_int_equal(must_fail(input_seek(in, 0)), ESPIPE);
	input_close(in);
}

static void a_file_is_replaced_whole_or_not_at_all(void **state)
{
	CLEANUP(buf_deinit) struct buf read_back = { 0 };
	char folder[] = "/tmp/nsdump-output-XXXXXX", path[64];
	static const char *const texts[] = { "kept", "abandoned" };

	must(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/file", folder);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		CLEANUP(output_deinit) struct output out = { 0 };

		must_succeed(output_open(&out, path, OUTPUT_PRIVATE));
		buf_add_str(&out.buf, texts[i]);
		must_succeed(i ? output_flush(&out) : output_commit(&out));
	}
	must_succeed(file_read_at(AT_FDCWD, path, 100, &read_back));
	assert_string_equal(read_back.data, "kept");
	assert_int_equal(unlink(path) || rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_moved_buffer_arrives_whole),
		cmocka_unit_test(table_agrees_with_an_array),
		cmocka_unit_test(interning_numbers_distinct_bytes),
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(numbers_are_parsed_whole),
		cmocka_unit_test(dates_are_exact_or_refused),
		cmocka_unit_test(a_pipe_is_read_by_lines_up_to_a_limit),
		cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
