// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a static function as many times as it is told. Builds with another
 * -DBUILD have the same layout and other names.
 */
#include <stdlib.h>

#define PASTE(a, b) a##_##b
#define JOIN(a, b) PASTE(a, b)
#define NAME(name) JOIN(BUILD, name)

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void NAME(inner)(unsigned long i)
{
	sink += i * i;
}

static inline __attribute__((always_inline)) void NAME(outer)(unsigned long i)
{
	NAME(inner)(i);
	sink ^= i;
}

static __attribute__((noinline)) void NAME(hidden)(void)
{
	for (unsigned long i = 0; i < 1000000; i++)
		NAME(outer)(i);
}

void NAME(public)(long rounds);

__attribute__((noinline)) void NAME(public)(long rounds)
{
	while (rounds--)
		NAME(hidden)();
}

int main(int argc, char **argv)
{
	NAME(public)(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
