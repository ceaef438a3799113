// SPDX-License-Identifier: GPL-2.0-or-later
/* The main thread leaves at once, and a second thread works on. */
#include <pthread.h>

static volatile unsigned long sink;

static void *worker(void *unused)
{
	while (!unused)
		sink++;
	return NULL;
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, worker, NULL))
		return 1;
	pthread_exit(NULL);
}
