// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: spin-X MILLISECONDS    uses that much CPU time, or with 0 runs until it is killed
 *
 * It is built several times, as programs and as libraries, with the same code at the same addresses
 * under different names. A profiler that reads the wrong build gives plausible, wrong names.
 */
#include <stdlib.h>
#include <time.h>

#define ROUND 400000

void burn(long milliseconds);

static volatile unsigned long sum;

static __attribute__((noinline)) void SPIN(void)
{
	for (int i = 0; i < ROUND; i++)
		sum += i;
}

static long used_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

void burn(long milliseconds)
{
	long end = used_microseconds() + milliseconds * 1000;

	do
		SPIN();
	while (!milliseconds || used_microseconds() < end);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	burn(strtol(argv[1], NULL, 10));
	return 0;
}
