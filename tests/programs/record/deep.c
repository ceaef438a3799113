// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: deep DEPTH    works for a moment at the bottom of that many calls */
#include <stdlib.h>

#define ROUNDS 20000000

static volatile unsigned long sum;

static void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	for (long i = 0; !depth && i < ROUNDS; i++)
		sum += 1;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	descend(strtol(argv[1], NULL, 10));
	return 0;
}
