// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/noise.h"

#include <math.h>

/* So far above the mean, the rest of the tail is nothing beside any risk that we take. */
#define FAR_DEVIATIONS 12
#define FAR_COUNT 40

static double binomial(double all, double some, double chance)
{
	return exp(lgamma(all + 1) - lgamma(some + 1) - lgamma(all - some + 1) +
		   some * log(chance) + (all - some) * log1p(-chance));
}

/* The most of @all samples that fall on a side by @chance, but for a tail of @risk. */
static u64 most_by_chance(u64 all, double chance, double risk)
{
	double mean = (double)all * chance, tail = 0;
	double far = mean + FAR_DEVIATIONS * sqrt(mean * (1 - chance)) + FAR_COUNT;
	u64 count = far < (double)all ? (u64)far : all;

	for (; (double)count > mean; count--) {
		tail += binomial((double)all, (double)count, chance);
		if (!(tail <= risk))
			break;
	}
	return count;
}

bool noise_is_exceeded(struct noise_test *test, const u64 counts[2], double *noise)
{
	const double *exposures = test->exposures;
	bool high = (double)counts[1] / exposures[1] > (double)counts[0] / exposures[0];
	u64 all = counts[0] + counts[1], key = 2 * all + high, most = table_get(&test->known, key);

	if (most) {
		most--;
	} else {
		most = most_by_chance(all, exposures[high] / (exposures[0] + exposures[1]),
				      NOISE_RISK / 2 / (double)test->nr_rows);
		/* Without memory, it is only worked out again. */
		if (!table_put(&test->known, key, most + 1))
			table_deinit(&test->known);
	}
	*noise = fabs((double)most / exposures[high] - (double)(all - most) / exposures[!high]);
	return counts[high] > most;
}

void noise_test_deinit(struct noise_test *test)
{
	table_deinit(&test->known);
}
