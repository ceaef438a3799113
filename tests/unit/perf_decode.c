// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples that no emulated guest gives. */
#include "perf/ring_decoder.h"

#include "lib/check.h"

#define KERNEL ((u64)PERF_CONTEXT_KERNEL)
#define USER ((u64)PERF_CONTEXT_USER)
#define GUEST_ADDRESS 0xffffffff81000000

struct raw {
	struct perf_event_header header;
	u64 ip;
	s32 pid, tid;
	u64 time, period, nr;
	u64 words[8];
};

static const struct nsd_sample *decode(struct raw raw, u16 mode, struct buf *out)
{
	const struct perf_event_attr attr = { .sample_type = PERF_USUAL_SAMPLE,
					      .sample_max_stack = PERF_MAX_STACK_DEPTH };
	struct perf_decoder decoder = { .attr = &attr, .event = perf_event_of(&attr) };

	raw.header.type = PERF_RECORD_SAMPLE;
	raw.header.misc = mode;
	raw.header.size = sizeof(raw);
	perf_decode(&decoder, &raw.header, out);
	return (const void *)out->data;
}

static void a_guests_time_is_its_threads_without_its_address(void **state)
{
	CLEANUP(buf_deinit) struct buf out = { 0 };
	struct raw raw = { .ip = GUEST_ADDRESS, .tid = 7, .nr = 2, .words = { KERNEL, USER } };
	const struct nsd_sample *sample = decode(raw, PERF_RECORD_MISC_GUEST_KERNEL, &out);

	assert_int_equal(sample->tid, 7);
	assert_int_equal(sample->flags, NSD_SAMPLE_IN_GUEST);
	assert_int_equal(sample->chain.size, 0);
}

static void junk_among_user_frames_is_no_marker(void **state)
{
	CLEANUP(buf_deinit) struct buf out = { 0 };
	struct raw raw = { .nr = 8, .words = { KERNEL, 1, USER, 2, UINT64_MAX, 3, KERNEL, 4 } };
	const struct nsd_sample *sample = decode(raw, PERF_RECORD_MISC_KERNEL, &out);
	const u64 chain[] = { 1, 2, 3, 4 };

	assert_int_equal(sample->nr_kernel, 1);
	assert_int_equal(sample->chain.size, sizeof(chain));
	assert_memory_equal(record_bytes(sample, sample->chain), chain, sizeof(chain));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_guests_time_is_its_threads_without_its_address),
		cmocka_unit_test(junk_among_user_frames_is_no_marker),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
