// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: demo-shop SECONDS
 *
 * Four threads serve requests for that long, and it prints how many. Each request reads a block of
 * the disk $CATALOG, if that is set, and waits $WAREHOUSE_MS for a warehouse. Lab 6 runs it.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#define SHOWN __attribute__((noinline))
#define WORKERS 4
#define BLOCK 4096
#define PARSE_NS 2000000

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static long warehouse_ms, served;
static int catalog = -1;

static long long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

SHOWN static void parse_request(void)
{
	for (long long end = cpu_time() + PARSE_NS; cpu_time() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

SHOWN static void read_catalog(void)
{
	char block[BLOCK] __attribute__((aligned(BLOCK)));

	if (catalog >= 0 && pread(catalog, block, BLOCK, 0) != BLOCK)
		err(1, "cannot read the catalog");
}

SHOWN static void ask_warehouse(void)
{
	if (warehouse_ms)
		usleep(warehouse_ms * 1000);
}

SHOWN static void reserve_stock(void)
{
	pthread_mutex_lock(&stock_lock);
	ask_warehouse();
	served++;
	pthread_mutex_unlock(&stock_lock);
}

static void *serve(void *unused)
{
	for (;;) {
		parse_request();
		read_catalog();
		reserve_stock();
	}
	return unused;
}

int main(int argc, char **argv)
{
	long seconds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	const char *path = getenv("CATALOG");
	char name[64] = "";
	pthread_t thread;

	if (seconds < 1)
		errx(2, "usage: demo-shop SECONDS");
	warehouse_ms = strtol(getenv("WAREHOUSE_MS") ?: "0", NULL, 10);
	if (path && (catalog = open(path, O_RDONLY | O_DIRECT)) < 0)
		err(1, "%s", path);
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&thread, NULL, serve, NULL))
			errx(1, "cannot start a thread");
	/* With no descriptor to watch, this counts as idle, as the loop of a real server would. */
	select(0, NULL, NULL, NULL, &(struct timeval){ .tv_sec = seconds });
	gethostname(name, sizeof(name) - 1);
	printf("%s: %ld requests a second\n", name,
	       __atomic_load_n(&served, __ATOMIC_RELAXED) / seconds);
	return 0;
}
