// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: PROGRAM MILLISECONDS
 *
 * For arm64. Works that long in each of several known chains of calls. The functions are so short
 * that most samples fall in a prologue or an epilogue.
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define ROUNDS 2000

/* In bare.S. Both pieces of code call their argument. */
void bare_outer(void (*function)(void));
extern const char jit_start[], jit_end[];

static volatile unsigned long sink;
static void (*jitted)(void (*function)(void));
static long duration;

KEEP static void leaf(void)
{
	sink++;
}

KEEP static void roomy_leaf(void)
{
	volatile char room[5000];

	room[sink % 64] = 1;
	sink += room[0];
}

KEEP static void variable(void)
{
	volatile char *room = alloca(sink % 64 + 16);

	room[0] = 1;
	leaf();
	sink++;
}

/* The compiler makes its frame only on the path that calls. */
KEEP static void wrapped(int calls)
{
	if (calls) {
		variable();
		roomy_leaf();
	}
	sink++;
}

KEEP static void in_calls(void)
{
	for (int i = 0; i < ROUNDS; i++)
		wrapped(i & 1);
}

KEEP static void in_assembly(void)
{
	for (int i = 0; i < ROUNDS; i++)
		bare_outer(leaf);
}

KEEP static void in_library(void)
{
	static const char *volatile text = "text";

	for (int i = 0; i < ROUNDS; i++)
		sink += strlen(text);
}

KEEP static void in_vdso(void)
{
	struct timespec now;

	for (int i = 0; i < ROUNDS / 10; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void on_signal(int number)
{
	for (int i = 0; i < ROUNDS / 10; i++)
		leaf();
	sink += (unsigned long)number;
}

KEEP static void in_signal(void)
{
	for (int i = 0; i < 10; i++)
		sink += (unsigned long)raise(SIGUSR1);
}

KEEP static void in_jit(void)
{
	for (int i = 0; i < ROUNDS; i++)
		jitted(leaf);
}

KEEP static void repeat(void (*function)(void))
{
	for (clock_t end = clock() + duration; clock() < end;)
		function();
}

KEEP static void *in_thread(void *unused)
{
	repeat(in_calls);
	return unused;
}

int main(int argc, char **argv)
{
	size_t size = (size_t)(jit_end - jit_start);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	if (argc != 2 || code == MAP_FAILED)
		return 2;
	duration = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	memcpy(code, jit_start, size);
	__builtin___clear_cache(code, code + size);
	jitted = (void *)code;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	repeat(in_assembly);
	repeat(in_library);
	repeat(in_vdso);
	repeat(in_signal);
	repeat(in_jit);
	return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
