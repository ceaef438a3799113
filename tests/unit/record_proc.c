// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's readers of /proc/kallsyms and /proc/PID/maps. */
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "record/kallsyms.h"
#include "record/maps_file.h"
#include "lib/check.h"
#include "base/open.h"

static struct job_result read_kallsyms(const char *text)
{
	AUTO_CLOSE int fd = open_in_memory(text, strlen(text));
	struct job_result result = { .fd = -1 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	kallsyms_read(NULL, path, &result);
	return result;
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
	struct job_result result = read_kallsyms("0000000000000000 A fixed_percpu_data\n"
						 "ffff100000 T startup\n"
						 "ffff100000 T _stext\n"
						 "ffff100040 t __pfx_second\n"
						 "ffff100050 t second\n"
						 "ffff100100 T _etext\n"
						 "ffff100200 D data\n"
						 "ffff302000 t other\t[two]\n"
						 "ffff300080 t last\t[one]\n"
						 "ffff300000 t first\t[one]\n");
	struct kallsyms_table *table = mmap(NULL, result.size, PROT_READ, MAP_SHARED, result.fd, 0);

	must(table != MAP_FAILED);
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
	munmap(table, result.size);
	close(result.fd);
}

static void hidden_kernel_addresses_are_a_miss(void **state)
{
	assert_int_equal(read_kallsyms("0000000000000000 T startup\n").miss, NSD_MISS_DENIED);
}

static void maps_keep_odd_paths(void **state)
{
	char text[] = "1000-3000 r-xp 00002000 103:1f 77     /a b\\012\\012c (deleted)\n"
		      "4000-5000 rw-p 00000000 00:00 0 \n";
	struct maps_entry entry;
	char *at = text;

	must(maps_next(&at, &entry));
	must(entry.start == 0x1000 && entry.length == 0x2000 && entry.file_offset == 0x2000);
	must(entry.executable && entry.device == makedev(0x103, 0x1f) && entry.inode == 77);
	assert_string_equal(entry.path, "/a b\n\nc (deleted)");
	must(maps_next(&at, &entry) && !entry.executable);
	assert_string_equal(entry.path, "//anon");
	must(!maps_next(&at, &entry));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_function_ends_where_anything_else_begins),
		cmocka_unit_test(hidden_kernel_addresses_are_a_miss),
		cmocka_unit_test(maps_keep_odd_paths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
