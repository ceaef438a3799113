// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: demo-leak NAME. Takes that name, and keeps every reply that it has ever made. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define REPLY_SIZE (1 << 20)
/* In case it is run without a limit on its memory. */
#define MOST_REPLIES 256

static __attribute__((noinline)) void remember_reply(void)
{
	volatile char *reply = malloc(REPLY_SIZE);

	for (int i = 0; reply && i < REPLY_SIZE; i++)
		reply[i] = (char)i;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("usage: demo-leak NAME\n", stderr);
		return 2;
	}
	prctl(PR_SET_NAME, argv[1]);
	for (int i = 0; i < MOST_REPLIES; i++) {
		remember_reply();
		usleep(10000);
	}
	return 0;
}
