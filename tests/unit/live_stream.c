// SPDX-License-Identifier: GPL-2.0-or-later
/* The streams of a source without events, made from this machine's /proc. */
#include <setjmp.h>
#include <stdarg.h>

#include "live/live.h"

#include <cmocka.h>

/* Reads a whole stream, which is stopped after @stop_after dumps, and gives its number of dumps. */
static unsigned int count_dumps(bool follow, unsigned int stop_after)
{
	struct live_options options = { .source = live_source_of(NSD_SOURCE_PROCFS),
					.follow = follow,
					.follow_may_poll = true,
					.no_containers = true };
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct nsd_header last = { 0 };
	const struct nsd_header *rec;
	unsigned int dumps = 0;

	assert_null(live_open(&options, &source));
	assert_null(source_read(source, &rec));
	assert_int_equal(rec->id, NSD_STREAM_START);
	assert_false(record_as(rec, nsd_stream_start)->flags & NSD_STREAM_FOLLOW);
	while (rec) {
		assert_true(rec->timestamp >= last.timestamp);
		last = *rec;
		if (rec->id == NSD_DUMP_END && ++dumps == stop_after)
			source_stop(source);
		assert_null(source_read(source, &rec));
	}
	assert_int_equal(last.id, NSD_STREAM_END);
	return dumps;
}

static void without_following_there_is_one_dump(void **unused)
{
	assert_int_equal(count_dumps(false, 0), 1);
}

static void polling_repeats_the_dump_and_ends_with_one(void **unused)
{
	assert_int_equal(count_dumps(true, 2), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_following_there_is_one_dump),
		cmocka_unit_test(polling_repeats_the_dump_and_ends_with_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
