// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <errno.h>
#include <string.h>

#include "base/open.h"
#include "lib/check.h"

static struct error *read_text(const char *text, struct buf *table)
{
	AUTO_CLOSE int fd = open_in_memory(text, strlen(text));
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return kallsyms_read(path, "_text", table);
}

static struct kallsyms_table *table_of(const char *text)
{
	struct buf table = { 0 };

	must(!read_text(text, &table));
	return (void *)table.data;
}

static void expect_function(struct kallsyms_table *table, u64 address, const char *wanted)
{
	const struct kallsyms_entry *entry = kallsyms_find(table, address);
	char got[80] = "none";

	if (entry)
		snprintf(got, sizeof(got), "%s [%s]", (char *)table + entry->name,
			 (char *)table + entry->module);
	assert_string_equal(got, wanted);
}

static void a_kernel_function_ends_where_anything_else_begins(void **state)
{
	AUTO_FREE struct kallsyms_table *table = table_of("0000000000000000 A fixed_percpu_data\n"
							  "ffff100000 T startup\n"
							  "ffff100000 T _stext\n"
							  "ffff100040 t __pfx_second\n"
							  "ffff100050 t second\n"
							  "ffff100100 T _etext\n"
							  "ffff100200 D data\n"
							  "ffff302000 t other\t[two]\n"
							  "ffff300080 t last\t[one]\n"
							  "ffff300000 t first\t[one]\n");

	expect_function(table, 0xffff0fffff, "none");
	expect_function(table, 0xffff100000, "startup []");
	expect_function(table, 0xffff100040, "none");
	expect_function(table, 0xffff1000ff, "second []");
	expect_function(table, 0xffff100100, "none");
	expect_function(table, 0xffff100200, "none");
	expect_function(table, 0xffff30007f, "first [one]");
	expect_function(table, 0xffff300fff, "last [one]");
	expect_function(table, 0xffff301000, "none");
	expect_function(table, 0xffff302010, "other [two]");
}

static void of_aliases_the_global_one_wins_and_then_the_plainest(void **state)
{
	AUTO_FREE struct kallsyms_table *table = table_of("1000 T _text\n"
							  "1000 T startup\n"
							  "1040 t local\n"
							  "1040 T __global\n"
							  "1040 W weak\n"
							  "1080 D data\n"
							  "1080 t __code\n");

	expect_function(table, 0x1000, "startup []");
	expect_function(table, 0x1040, "__global []");
	expect_function(table, 0x1080, "__code []");
	assert_int_equal(table->anchor, 0x1000);
}

static void a_copy_may_have_other_blanks_and_other_lines(void **state)
{
	AUTO_FREE struct kallsyms_table *table =
		table_of("cat /proc/kallsyms\r\n1000  T  one\r\n1020 T\r\n2000 t two   [mod]\r\n");

	assert_int_equal(table->count, 2);
	expect_function(table, 0x1030, "one []");
	expect_function(table, 0x2000, "two [mod]");
}

static void hidden_addresses_are_a_refusal(void **state)
{
	CLEANUP(buf_deinit) struct buf table = { 0 };
	struct error *err = read_text("0000000000000000 T startup\n", &table);

	must(err);
	assert_int_equal(err->code, EACCES);
	error_free(err);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_function_ends_where_anything_else_begins),
		cmocka_unit_test(of_aliases_the_global_one_wins_and_then_the_plainest),
		cmocka_unit_test(a_copy_may_have_other_blanks_and_other_lines),
		cmocka_unit_test(hidden_addresses_are_a_refusal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
