// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: tall main|thread DEPTH BYTES
 *
 * Works for a moment below that many calls and a variable of that size, most of which it never
 * touches. It is built without frame pointers.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define ROUNDS 1000000

static volatile unsigned long sum;
static long depth, bytes;

KEEP static void work(void)
{
	for (long i = 0; i < ROUNDS; i++)
		sum += 1;
}

KEEP static void descend(long left)
{
	volatile long locals[4] = { left };

	if (left > 1)
		descend(left - 1);
	for (clock_t start = left > 1 ? 0 : clock(); start && clock() - start < CLOCKS_PER_SEC / 2;)
		work();
	sum += (unsigned long)locals[0];
}

KEEP static void *begin(void *unused)
{
	volatile char variable[bytes + 1];

	variable[0] = 0;
	descend(depth);
	sum += (unsigned long)variable[0];
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		return 2;
	depth = strtol(argv[2], NULL, 10);
	bytes = strtol(argv[3], NULL, 10);
	if (!strcmp(argv[1], "main"))
		return !!begin(NULL);
	return pthread_create(&thread, NULL, begin, NULL) || pthread_join(thread, NULL);
}
