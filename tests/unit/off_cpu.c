// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds of wait that no guest test provokes, waits cut to a window, and the names of events. */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <linux/futex.h>

#include "capture/wait.h"
#include "perf/event_names.h"
#include "record/off_cpu/wait_samples.h"

#include "lib/check.h"

#define SP 0x7000
#define HEAP 0x5000000

static enum nsd_wait kind_of(u16 flags, u64 age, long number, u64 first, u64 second, u64 third)
{
	static struct wait_report report = { .began = 1 };
	struct system_call call = { .number = number, .args = { first, second, third }, .sp = SP };

	report.flags = flags;
	report.time = report.began + age;
	return wait_classify(&report, &call);
}

static void futexes_are_locks_only_by_their_arguments(void **state)
{
	static const struct {
		u64 address, command, value;
		enum nsd_wait kind;
	} cases[] = {
		{ HEAP, FUTEX_WAIT_PRIVATE, 2, NSD_WAIT_LOCK }, /* glibc's mutex */
		{ HEAP, FUTEX_WAIT, FUTEX_WAITERS | 4711, NSD_WAIT_LOCK }, /* a robust one */
		{ HEAP, FUTEX_LOCK_PI_PRIVATE, 0, NSD_WAIT_LOCK },
		{ SP + 64, FUTEX_WAIT_PRIVATE, 2, NSD_WAIT_IDLE }, /* musl's condition variable */
		{ HEAP, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 2,
		  NSD_WAIT_IDLE }, /* join of tid 2 */
		{ HEAP, FUTEX_WAIT_PRIVATE, 0, NSD_WAIT_IDLE }, /* a parked thread of Go */
		{ HEAP, FUTEX_WAIT_PRIVATE, UINT32_MAX, NSD_WAIT_IDLE }, /* and of Rust */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(kind_of(0, 1, SYS_futex, cases[i].address, cases[i].command,
					 cases[i].value),
				 cases[i].kind);
}

static void only_a_plain_sleep_turns_idle_with_age(void **state)
{
	const u64 hour = 3600 * NSEC_PER_SEC;

	assert_int_equal(kind_of(0, 1, SYS_read, 0, 0, 0), NSD_WAIT_SLEEPING);
	assert_int_equal(kind_of(0, hour, SYS_read, 0, 0, 0), NSD_WAIT_IDLE);
	assert_int_equal(kind_of(0, 1, SYS_ppoll, 0, 1, 0), NSD_WAIT_SLEEPING);
	assert_int_equal(kind_of(0, 1, SYS_ppoll, 0, 2, 0), NSD_WAIT_IDLE);
	assert_int_equal(kind_of(0, hour, SYS_fcntl, 0, F_SETLKW, 0), NSD_WAIT_LOCK);
	assert_int_equal(kind_of(WAIT_UNINTERRUPTIBLE, hour, SYS_fsync, 0, 0, 0), NSD_WAIT_DISK);
	assert_int_equal(kind_of(WAIT_UNINTERRUPTIBLE, hour, SYS_clone, 0, 0, 0),
			 NSD_WAIT_SLEEPING);
}

static void windows_in_a_row_add_up_to_the_wait(void **state)
{
	struct nsd_sample wait = { .header = { .size = sizeof(wait), .timestamp = 1000 },
				   .period = 333 };
	CLEANUP(buf_deinit) struct buf scratch = { 0 };

	for (u64 length = 1; length < 1200; length += 37) {
		u64 sum = 0;

		for (u64 since = 0; since < 2000; since += length) {
			const struct nsd_sample *part =
				wait_clip(&wait, since, since + length, &scratch);

			if (part)
				assert_in_range(part->header.timestamp, since + 1, since + length);
			sum += part ? part->period : 0;
		}
		assert_int_equal(sum, wait.period);
	}
}

static void events_have_the_numbers_of_perf_event_open(void **state)
{
	static const struct {
		const char *name;
		u32 type;
		u64 config;
	} cases[] = {
		{ "cs", 1, 3 },
		{ "major-faults", 1, 6 },
		{ "cache-misses", 0, 3 },
		{ "branch-misses", 0, 5 },
		{ "branch-loads", 3, 5 },
		{ "dTLB-store-misses", 3, 0x10103 },
		{ "LLC-prefetches", 3, 0x202 },
		{ "r01a8:upp", 4, 0x1a8 },
	};
	static const char *const wrong[] = { "",     ":", "cycles:", "cycles:x", "cs:pppp",
					     "LLC-", "r", "a:b:c",   "../..:id", "sched:*" };
	struct perf_event_attr attr;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		attr = (struct perf_event_attr){ 0 };
		assert_null(perf_parse_event(cases[i].name, &attr));
		assert_int_equal(attr.type, cases[i].type);
		assert_int_equal(attr.config, cases[i].config);
	}
	assert_true(attr.exclude_kernel && !attr.exclude_user && attr.precise_ip == 2);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		struct error *err = perf_parse_event(wrong[i], &attr);

		assert_int_equal(err ? err->code : 0, EINVAL);
		error_free(err);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(futexes_are_locks_only_by_their_arguments),
		cmocka_unit_test(only_a_plain_sleep_turns_idle_with_age),
		cmocka_unit_test(windows_in_a_row_add_up_to_the_wait),
		cmocka_unit_test(events_have_the_numbers_of_perf_event_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
