// SPDX-License-Identifier: GPL-2.0-or-later
// Runs a loop as many times as it is told, at the end of a known chain of calls, which
// passes through the C library, a signal handler and a frame of variable size.
#include <alloca.h>
#include <csignal>
#include <cstdlib>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;
static long rounds;

namespace shapes
{
template <typename T> struct Grid {
	KEEP void fill()
	{
		for (T i = 0; i < 1000000; i++)
			sink = sink + i;
	}
};

KEEP static void on_signal(int)
{
	Grid<int> grid;

	while (rounds--)
		grid.fill();
}

KEEP static int compare(const void *, const void *)
{
	char *room = static_cast<char *>(alloca(sink % 64 + 16));

	room[0] = static_cast<char>(raise(SIGUSR1));
	__asm__ volatile("" : : "r"(room) : "memory");
	return 0;
}

KEEP void sort()
{
	int pair[2] = {};

	qsort(pair, 2, sizeof(int), compare);
	sink = 0;
}
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? atol(argv[1]) : 0;
	signal(SIGUSR1, shapes::on_signal);
	shapes::sort();
	return static_cast<int>(sink);
}
