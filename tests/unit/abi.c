// SPDX-License-Identifier: GPL-2.0-or-later
/* The device interface as released. Lines may be added here, and none may change. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <nsstatedump/abi.h>

static void expect_field(size_t offset, size_t size, size_t released_offset, size_t released_size)
{
	assert_int_equal(offset, released_offset);
	assert_int_equal(size, released_size);
}

#define FIELD(type, name, offset, size) \
	expect_field(offsetof(struct type, name), sizeof(((struct type *)0)->name), offset, size)

static void request_numbers(void **state)
{
	assert_int_equal(NSD_IOC_INFO, _IO(0xe7, 0));
	assert_int_equal(NSD_IOC_NOW, _IO(0xe7, 1));
	assert_int_equal(NSD_IOC_DUMP, _IO(0xe7, 2));
	assert_int_equal(NSD_IOC_FOLLOW, _IO(0xe7, 3));
	assert_int_equal(NSD_IOC_QUERY, _IO(0xe7, 4));
	assert_int_equal(NSD_IOC_SYMBOL, _IO(0xe7, 10));
	assert_int_equal(NSD_IOC_STATS, _IO(0xe7, 5));
	assert_int_equal(NSD_IOC_HOLD, _IO(0xe7, 6));
	assert_int_equal(NSD_IOC_STACKS, _IO(0xe7, 11));
	assert_int_equal(NSD_IOC_RENEW, _IO(0xe7, 9));
	assert_int_equal(NSD_IOC_OPEN, _IO(0xe7, 7));
	assert_int_equal(NSD_IOC_RELEASE, _IO(0xe7, 8));
}

static void constants(void **state)
{
	assert_int_equal(NSD_READ_MIN, 8192);
	assert_int_equal(NSD_INFO_SCOPED, 1);
	assert_int_equal(NSD_INFO_CAN_FOLLOW, 2);
	assert_int_equal(NSD_INFO_CAN_HOLD, 4);
	assert_int_equal(NSD_HOLD_NO_ROOTS, 1);
	assert_int_equal(NSD_HOLD_NO_PROGRAMS, 2);
	assert_int_equal(NSD_HOLD_MOVES, 4);
	assert_int_equal(NSD_OPEN_MOUNT_NS, 1);
}

static void layout_of_outputs(void **state)
{
	FIELD(nsd_info, size, 0, 4);
	FIELD(nsd_info, flags, 4, 4);
	FIELD(nsd_info, abi_version, 8, 4);
	FIELD(nsd_info, abi_oldest, 12, 4);
	FIELD(nsd_info, version, 16, 32);
	FIELD(nsd_info, ns_inum, 48, 4);
	FIELD(nsd_info, ns_start_time, 56, 8);
	FIELD(nsd_info, monotonic, 64, 8);
	FIELD(nsd_info, boottime, 72, 8);
	FIELD(nsd_info, realtime, 80, 8);
	FIELD(nsd_info, local, 88, 8);

	FIELD(nsd_now, size, 0, 4);
	FIELD(nsd_now, monotonic, 8, 8);

	FIELD(nsd_stats, size, 0, 4);
	FIELD(nsd_stats, buffer_size, 4, 4);
	FIELD(nsd_stats, dumped_tasks, 8, 8);
	FIELD(nsd_stats, rcu_sections, 16, 8);
	FIELD(nsd_stats, rcu_max_tasks, 24, 8);
	FIELD(nsd_stats, rcu_max_ns, 32, 8);
	FIELD(nsd_stats, events, 40, 8);
	FIELD(nsd_stats, lost_events, 48, 8);
	FIELD(nsd_stats, holds, 56, 8);
	FIELD(nsd_stats, holds_taken, 64, 8);
	FIELD(nsd_stats, holds_refused, 72, 8);
	FIELD(nsd_stats, holds_expired, 80, 8);
	FIELD(nsd_stats, missed_mappings, 88, 8);
}

static void layout_of_inputs(void **state)
{
	FIELD(nsd_dump_args, size, 0, 4);
	FIELD(nsd_dump_args, flags, 4, 4);
	FIELD(nsd_dump_args, buffer_size, 8, 4);
	FIELD(nsd_dump_args, reason, 12, 4);

	FIELD(nsd_follow_args, size, 0, 4);
	FIELD(nsd_follow_args, flags, 4, 4);
	FIELD(nsd_follow_args, buffer_size, 8, 4);
	FIELD(nsd_follow_args, latency_ms, 12, 4);

	FIELD(nsd_query_args, size, 0, 4);
	FIELD(nsd_query_args, flags, 4, 4);
	FIELD(nsd_query_args, tid, 8, 4);
	FIELD(nsd_query_args, buffer_size, 12, 4);
	FIELD(nsd_query_args, buffer, 16, 8);

	FIELD(nsd_hold_args, size, 0, 4);
	FIELD(nsd_hold_args, flags, 4, 4);
	FIELD(nsd_hold_args, buffer_size, 8, 4);
	FIELD(nsd_hold_args, latency_ms, 12, 4);
	FIELD(nsd_hold_args, max_holds, 16, 4);
	FIELD(nsd_hold_args, timeout_ms, 20, 4);

	FIELD(nsd_held_args, size, 0, 4);
	FIELD(nsd_held_args, flags, 4, 4);
	FIELD(nsd_held_args, id, 8, 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(request_numbers),
		cmocka_unit_test(constants),
		cmocka_unit_test(layout_of_outputs),
		cmocka_unit_test(layout_of_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
