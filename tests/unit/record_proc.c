// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's reader of /proc/PID/maps. */
#include <string.h>
#include <sys/sysmacros.h>

#include "record/files/maps_file.h"
#include "lib/check.h"

static void maps_keep_odd_paths(void **state)
{
	char text[] = "1000-3000 r-xp 00002000 103:1f 77     /a b\\012\\012c (deleted)\n"
		      "4000-5000 rw-p 00000000 00:00 0 \n";
	struct mapping entry;
	char *at = text;

	must(maps_next(&at, &entry));
	must(entry.place.start == 0x1000 && entry.place.length == 0x2000 &&
	     entry.place.offset == 0x2000);
	must(entry.device == makedev(0x103, 0x1f) && entry.inode == 77);
	assert_string_equal(entry.path, "/a b\n\nc (deleted)");
	must(maps_next(&at, &entry) && !entry.inode);
	assert_string_equal(entry.path, "//anon");
	must(!maps_next(&at, &entry));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_keep_odd_paths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
