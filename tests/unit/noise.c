// SPDX-License-Identifier: GPL-2.0-or-later
/* How often the test of noise errs, over many seeded pairs of profiles. */
#include "lib/check.h"
#include "profile/noise.h"

#define ROWS 40
#define RUNS 1000

/* The first rows are hot, and most have a sample or two. */
static void draw(u64 counts[ROWS][2], int side, int ticks, double first_rate, unsigned short *seed)
{
	for (int tick = 0; tick < ticks; tick++) {
		double left = erand48(seed);

		for (int row = 0; row < ROWS && left >= 0; row++) {
			left -= row ? 0.2 / (row * row) : first_rate;
			counts[row][side] += left < 0;
		}
	}
}

/* In how many runs one of the first @rows was taken for a change. */
static int count_alarms(int before, int after, double later_rate, int rows)
{
	unsigned short seed[3] = { 1, 2, 3 };
	int alarms = 0;

	for (int run = 0; run < RUNS; run++) {
		struct noise_test test = { .exposures = { before, after } };
		u64 counts[ROWS][2] = { 0 };
		bool alarm = false;
		double noise;

		draw(counts, 0, before, 0.1, seed);
		draw(counts, 1, after, later_rate, seed);
		for (int row = 0; row < ROWS; row++)
			test.nr_rows += counts[row][0] || counts[row][1];
		for (int row = 0; row < rows; row++)
			alarm |= noise_is_exceeded(&test, counts[row], &noise);
		alarms += alarm;
		noise_test_deinit(&test);
	}
	return alarms;
}

static void equal_workloads_seldom_differ(void **state)
{
	assert_in_range(count_alarms(1000, 1000, 0.1, ROWS), 0, RUNS / 100);
	assert_in_range(count_alarms(3000, 20, 0.1, ROWS), 0, RUNS / 100);
}

static void a_doubled_rate_is_found(void **state)
{
	assert_in_range(count_alarms(1500, 1500, 0.2, 1), RUNS * 99 / 100, RUNS);
}

/* Two-sided, 0 of 8 has a chance of 2/256, and 0 of 7 of 2/128. */
static void the_threshold_is_exact(void **state)
{
	struct noise_test test = { .exposures = { 1, 1 }, .nr_rows = 1 };
	double noise;

	assert_false(noise_is_exceeded(&test, (u64[]){ 0, 7 }, &noise));
	assert_true(noise_is_exceeded(&test, (u64[]){ 0, 8 }, &noise));
	assert_true(noise_is_exceeded(&test, (u64[]){ 8, 0 }, &noise));
	assert_float_equal(noise, 6, 1e-6);
	assert_false(noise_is_exceeded(&test, (u64[]){ 0, 0 }, &noise));
	/* 2.576 standard deviations of 20,000. */
	assert_false(noise_is_exceeded(&test, (u64[]){ 200000000, 200000000 }, &noise));
	assert_float_equal(noise, 51517, 3);
	noise_test_deinit(&test);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_workloads_seldom_differ),
		cmocka_unit_test(a_doubled_rate_is_found),
		cmocka_unit_test(the_threshold_is_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
