// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts its code in place with mremap(), in four ways, and runs it under the name of each.
 * spin_never() is mapped first wherever it could mislead, and never runs.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "record-run.h"

#define PAGE 4096L
#define CODE (PROT_READ | PROT_EXEC)

extern char __executable_start[];

#define SPIN(name, turns)                                               \
	__attribute__((noinline, aligned(PAGE))) static void name(void) \
	{                                                               \
		for (volatile int i = 0; i < (turns); i++)              \
			;                                               \
	}

SPIN(spin_never, 100001)
SPIN(spin_moved, 100000)

static char *checked(void *address)
{
	if (address == MAP_FAILED)
		err(1, "cannot map");
	return address;
}

/* A page in the midst of nothing, so that no two mappings merge. */
static char *place(int number)
{
	return (char *)0x200000000 + 16 * PAGE * number;
}

static char *map(char *to, void (*function)(void), long before)
{
	return checked(mmap(to, PAGE, CODE, MAP_PRIVATE | MAP_FIXED,
			    open("/proc/self/exe", O_RDONLY),
			    (char *)function - __executable_start - before));
}

static char *move(char *from, char *to)
{
	return checked(mremap(from, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to));
}

int main(void)
{
	char *copy;

	for (int i = 2; i < 5; i++)
		munmap(map(place(i), spin_never, 0), PAGE);
	run("fresh", move(map(place(0), spin_moved, 0), place(1)));
	run("reused", move(place(1), place(2)));
	run("grown",
	    checked(mremap(map(place(3) - PAGE, spin_moved, PAGE), PAGE, 2 * PAGE, 0)) + PAGE);
	copy = checked(mmap(NULL, PAGE, CODE | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	run("copied", move(memcpy(copy, place(2), PAGE), place(4)));
	return 0;
}
