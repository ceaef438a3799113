// SPDX-License-Identifier: GPL-2.0-or-later
/* Works for a moment while its chain of frame pointers leads through data. */
#include <time.h>

#define SECRET 0x5ec2e75ec2e7UL

static __attribute__((noinline)) void mislead(volatile unsigned long *data)
{
	volatile unsigned long *record = __builtin_frame_address(0), saved = record[0];

	record[0] = (unsigned long)data;
	for (volatile long i = 0; i < 1000000; i++)
		;
	record[0] = saved;
}

int main(void)
{
	volatile unsigned long data[2] = { 0, SECRET };

	while (clock() < CLOCKS_PER_SEC / 3)
		mislead(data);
	return 0;
}
