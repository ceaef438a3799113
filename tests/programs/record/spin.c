// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: spin-X MILLISECONDS    works about that long, or with 0 until it is killed
 *
 * It is built several times, as programs and as libraries, with the same code at the same addresses
 * under different names. A profiler that reads the wrong build gives plausible, wrong names.
 */
#include <stdlib.h>

/* Counted, not timed: a guest's clock also runs while its CPU waits, and gets no samples. */
#define ROUND 400000

void burn(long milliseconds);

static volatile unsigned long sum;

static __attribute__((noinline)) void SPIN(void)
{
	for (int i = 0; i < ROUND; i++)
		sum += i;
}

void burn(long milliseconds)
{
	for (long i = 0; !milliseconds || i < milliseconds; i++)
		SPIN();
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	burn(strtol(argv[1], NULL, 10));
	return 0;
}
