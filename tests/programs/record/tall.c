// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: tall main|thread|signal|untouched DEPTH BYTES
 *
 * Works for a moment below that many calls and a variable of that size, most of which it never
 * touches. With "signal", the work is done by a handler on an alternate stack. With "untouched",
 * it is done in a thread whose stack pointer is in a page that is not in memory. It is built without
 * frame pointers.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define ROUNDS 1000000

static volatile unsigned long sum;
static long depth, bytes;
static bool in_handler, untouched;

KEEP static void work(void)
{
	for (long i = 0; i < ROUNDS; i++)
		sum += 1;
}

KEEP static void skip_page(void)
{
	volatile char room[5000];

	for (long i = 0; i < ROUNDS; i++)
		room[sizeof(room) - 1] += 1;
}

KEEP static void on_signal(int number)
{
	work();
	sum += (unsigned long)number;
}

static bool handle_on_other_stack(void)
{
	stack_t stack = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

	return !sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL);
}

KEEP static void descend(long left)
{
	volatile long locals[2] = { left };

	if (left > 1)
		descend(left - 1);
	for (clock_t start = left > 1 ? 0 : clock();
	     start && clock() - start < CLOCKS_PER_SEC / 2;) {
		if (in_handler)
			raise(SIGUSR1);
		else if (untouched)
			skip_page();
		else
			work();
	}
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
	in_handler = !strcmp(argv[1], "signal");
	if (in_handler && !handle_on_other_stack())
		return 1;
	untouched = !strcmp(argv[1], "untouched");
	if (in_handler || !strcmp(argv[1], "main"))
		return !!begin(NULL);
	return pthread_create(&thread, NULL, begin, NULL) || pthread_join(thread, NULL);
}
