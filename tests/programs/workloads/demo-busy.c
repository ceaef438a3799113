// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: demo-busy NAME PERCENT [MILLISECONDS]
 *
 * Takes the name NAME and is busy for PERCENT of the time, for ever or for that long.
 * The demo and the labs run it in containers.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define noinline __attribute__((noinline))

static volatile unsigned long checksum;

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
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
	long end = microseconds() + duration;

	do {
		parse_request();
		render_reply();
	} while (microseconds() < end);
}

int main(int argc, char **argv)
{
	long percent = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long limit = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

	if (argc > 4 || percent < 1 || percent > 100) {
		fputs("usage: demo-busy NAME PERCENT [MILLISECONDS]\n", stderr);
		return 2;
	}
	prctl(PR_SET_NAME, argv[1]);
	/* Counted, not timed, so that the work is done even if the whole machine stalls. */
	for (long ms = 0; !limit || ms < limit; ms++) {
		if (ms % 100 < percent)
			serve_for(1000);
		else if (ms % 100 == percent)
			usleep((100 - percent) * 1000);
	}
	return 0;
}
