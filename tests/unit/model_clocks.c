// SPDX-License-Identifier: GPL-2.0-or-later
/* Clocks that are stepped while a stream is recorded. */
#include "capture/record.h"
#include "model/model.h"
#include "lib/check.h"

#define S(seconds) ((seconds)*NSEC_PER_SEC)

/* The wall clock is 1000 s ahead from 10 s on, 1100 s from 20 s on, and 1095 s from 30 s on. */
static struct model *stepped_model(void)
{
	struct nsd_stream_start start = { .flags = NSD_STREAM_HAS_REALTIME,
					  .realtime_offset = S(1000) };
	struct nsd_clocks forward = { .realtime_offset = S(1100), .local_offset = S(1) };
	struct nsd_clocks back = { .realtime_offset = S(1095) };
	struct record_queue queue = { 0 };
	const struct nsd_header *rec;
	struct model *model;

	record_put(&queue.buf, NSD_STREAM_START, &start, S(10));
	record_put(&queue.buf, NSD_CLOCKS, &forward, S(20));
	record_put(&queue.buf, NSD_CLOCKS, &back, S(30));
	must_succeed(model_create(&model));
	while ((rec = record_queue_pop(&queue)))
		must_succeed(model_apply(model, rec));
	buf_deinit(&queue.buf);
	return model;
}

static void each_time_takes_the_offset_of_its_moment(void **state)
{
	static const u64 pairs[][2] = { { 5, 1005 },  { 19, 1019 }, { 20, 1120 },
					{ 24, 1124 }, { 30, 1125 }, { 99, 1194 } };
	struct model *model = stepped_model();

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		assert_int_equal(model_to_clock(model, NSD_CLOCK_REALTIME, S(pairs[i][0])),
				 S(pairs[i][1]));
		assert_int_equal(model_from_clock(model, NSD_CLOCK_REALTIME, S(pairs[i][1])),
				 S(pairs[i][0]));
	}
	assert_int_equal(model_from_clock(model, NSD_CLOCK_REALTIME, S(999)), 0);
	model_prune(model, S(25));
	assert_int_equal(model_to_clock(model, NSD_CLOCK_REALTIME, S(25)), S(1125));
	assert_int_equal(model_to_clock(model, NSD_CLOCK_REALTIME, S(31)), S(1126));
	model_destroy(model);
}

static void a_reading_is_repeated_only_within_the_stream(void **state)
{
	struct model *model = stepped_model();

	model->info.last_time = S(32);
	assert_int_equal(model_when_shown(model, NSD_CLOCK_REALTIME, S(1126)), S(31));
	assert_int_equal(model_when_shown(model, NSD_CLOCK_REALTIME, S(1129)), S(29));
	assert_int_equal(model_when_shown(model, NSD_CLOCK_REALTIME, S(1050)), S(20));
	assert_int_equal(model_when_shown(model, NSD_CLOCK_REALTIME, S(1140)), S(45));
	model_destroy(model);
}

static void a_clock_without_its_flag_is_not_mapped(void **state)
{
	struct model *model = stepped_model();

	assert_true(model_maps_clock(model, NSD_CLOCK_MONOTONIC));
	assert_false(model_maps_clock(model, NSD_CLOCK_LOCAL));
	assert_false(model_maps_clock(model, NSD_CLOCK_UNKNOWN));
	assert_int_equal(model_from_clock(model, NSD_CLOCK_LOCAL, S(25)), S(25));
	model_destroy(model);
}

/* The second boot is placed too late if it is suspended later on, so its offset is the lower. */
static void a_timeline_follows_the_wall_clock_but_never_back(void **state)
{
	struct nsd_resume reboot = { .since = S(40),
				     .boot_time = S(500),
				     .realtime_offset = S(800) };
	struct model *model = stepped_model();
	struct buf buf = { 0 };

	must_succeed(model_apply(model, record_put(&buf, NSD_RESUME, &reboot, S(510))));
	assert_int_equal(model_follow_wall(model, S(10), S(19)), S(19));
	assert_int_equal(model_follow_wall(model, S(10), S(20)), S(120));
	assert_int_equal(model_follow_wall(model, S(10), S(30)), S(130));
	assert_int_equal(model_follow_wall(model, S(10), S(510)), S(310));
	assert_int_equal(model_follow_wall(model, S(35), S(510)), S(215));
	buf_deinit(&buf);
	model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_time_takes_the_offset_of_its_moment),
		cmocka_unit_test(a_reading_is_repeated_only_within_the_stream),
		cmocka_unit_test(a_clock_without_its_flag_is_not_mapped),
		cmocka_unit_test(a_timeline_follows_the_wall_clock_but_never_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
