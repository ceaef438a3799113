// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: demo-busy NAME PERCENT [MILLISECONDS]
 *
 * Takes the name NAME and is busy for PERCENT of the time, for ever or until it has used that
 * much CPU time. The demo and the labs run it in containers.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define noinline __attribute__((noinline))

static volatile unsigned long checksum;

static long microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

static noinline void parse_request(void)
{
	for (int i = 0; i < 20000; i++)
		checksum += i;
}

static noinline void render_reply(void)
{
	for (int i = 0; i < 60000; i++)
		checksum ^= i;
}

static noinline void serve_for(long duration)
{
	long end = microseconds(CLOCK_MONOTONIC) + duration;

	do {
		parse_request();
		render_reply();
	} while (microseconds(CLOCK_MONOTONIC) < end);
}

int main(int argc, char **argv)
{
	long percent = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long limit = argc > 3 ? strtol(argv[3], NULL, 10) * 1000 : 0;
	long start = microseconds(CLOCK_PROCESS_CPUTIME_ID);

	if (argc > 4 || percent < 1 || percent > 100) {
		fputs("usage: demo-busy NAME PERCENT [MILLISECONDS]\n", stderr);
		return 2;
	}
	prctl(PR_SET_NAME, argv[1]);
	while (!limit || microseconds(CLOCK_PROCESS_CPUTIME_ID) - start < limit) {
		serve_for(percent * 100);
		if (percent < 100)
			usleep((100 - percent) * 100);
	}
	return 0;
}
