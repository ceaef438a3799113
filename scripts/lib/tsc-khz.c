// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the rate of this machine's time stamp counter, in kHz. An emulated guest shares it. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct reading {
	unsigned long long cycles;
	double ms;
};

/* The quickest of many tries, which nothing can have interrupted. */
static struct reading read_both(void)
{
	unsigned long long least = -1ULL;
	struct reading best = { 0 };

	for (int i = 0; i < 100; i++) {
		unsigned long long before = __rdtsc(), took;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		took = __rdtsc() - before;
		if (took < least) {
			least = took;
			best.cycles = before;
			best.ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
		}
	}
	return best;
}

int main(void)
{
	struct reading first = read_both(), second;

	usleep(20000);
	second = read_both();
	printf("%.0f\n", (double)(second.cycles - first.cycles) / (second.ms - first.ms));
	return 0;
}
