// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * load WORK [ARGUMENT]: does a piece of work in a guest, and prints how long it took.
 *
 *   read FILE    opens a device or an iterator and reads it to its end: ms, and bytes. For our
 *                device also the most pids in an RCU section, and the longest one in us
 *   spawn N      fork, exec and exit: the mean and the median, in ns
 *   getppid N    ns each
 *   storm N      starts and joins threads on every CPU for N seconds: how many
 *   latency N    renames itself N times, and waits for each on standard input: the worst, in ms
 *   spin N       burns N seconds of CPU time, a few calls deep
 *   work N       makes those calls N times: the time that passed, and its CPU time, in ms
 *   now          the monotonic clock, in ms
 */
#include <sys/ioctl.h>

#include <nsstatedump/abi.h>

#include "base/times.h"
#include "programs/workloads/ids.h"

static double since(u64 start)
{
	return (double)(times_now(CLOCK_MONOTONIC) - start);
}

static void read_all(const char *path)
{
	static char buffer[64 << 10];
	struct nsd_stats stats = { sizeof(stats) };
	u64 start, bytes = 0;
	int fd, got;

	memset(buffer, 1, sizeof(buffer));
	start = times_now(CLOCK_MONOTONIC);
	fd = must(open(path, O_RDONLY));
	while ((got = must(read(fd, buffer, sizeof(buffer)))))
		bytes += (u64)got;
	printf("%.3f %llu", since(start) / 1e6, bytes);
	if (!ioctl(fd, NSD_IOC_STATS, &stats))
		printf(" %llu %.1f", stats.rcu_max_tasks, (double)stats.rcu_max_ns / 1e3);
	putchar('\n');
}

static int compare_times(const void *a, const void *b)
{
	return compare(*(const double *)a, *(const double *)b);
}

static void spawn(const char *count)
{
	static double times[10000];
	size_t len = min((size_t)number(count), ARRAY_SIZE(times));
	u64 start = times_now(CLOCK_MONOTONIC);
	double mean;

	for (size_t i = 0; i < len; i++) {
		u64 before = times_now(CLOCK_MONOTONIC);
		pid_t child = must(fork());

		if (!child)
			must(execl("/proc/self/exe", "load", NULL));
		reap(child);
		times[i] = since(before);
	}
	mean = since(start) / (double)len;
	qsort(times, len, sizeof(*times), compare_times);
	printf("%.1f %.1f\n", mean, times[len / 2]);
}

static void ask_parent(const char *count)
{
	u64 start = times_now(CLOCK_MONOTONIC);

	for (int i = number(count); i; i--)
		getppid();
	printf("%.2f\n", since(start) / number(count));
}

static u64 storm_end, storm_threads;

static void *do_nothing(void *unused)
{
	return unused;
}

static void *make_threads(void *unused)
{
	while (times_now(CLOCK_MONOTONIC) < storm_end) {
		pthread_join(start_thread(do_nothing, NULL), NULL);
		__atomic_fetch_add(&storm_threads, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

static void storm(const char *seconds)
{
	pthread_t makers[CPU_SETSIZE];
	long count = min(2 * sysconf(_SC_NPROCESSORS_ONLN), (long)CPU_SETSIZE);

	storm_end = times_now(CLOCK_MONOTONIC) + (u64)number(seconds) * NSEC_PER_SEC;
	for (long i = 0; i < count; i++)
		makers[i] = start_thread(make_threads, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(makers[i], NULL);
	printf("%llu\n", storm_threads);
}

static void await_line(const char *part)
{
	char line[4096];

	do
		if (!fgets(line, sizeof(line), stdin))
			errx(1, "no line with %s", part);
	while (!strstr(line, part));
}

static void latency(const char *count)
{
	double worst = 0;

	await_line("lttng_statedump_end");
	for (int i = number(count); i; i--) {
		char name[NSD_COMM_LEN];
		u64 start;

		usleep((useconds_t)(i * 7 % 40 * 1000));
		snprintf(name, sizeof(name), "ping%d.", i % 100000);
		start = times_now(CLOCK_MONOTONIC);
		set_name(name);
		await_line(name);
		worst = max(worst, since(start));
	}
	printf("%.1f\n", worst / 1e6);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	for (volatile int i = 0; i < 20000; i++)
		continue;
}

static void spin(const char *seconds)
{
	while (times_now(CLOCK_PROCESS_CPUTIME_ID) < (u64)number(seconds) * NSEC_PER_SEC)
		descend(12);
}

static void work(const char *count)
{
	u64 start = times_now(CLOCK_MONOTONIC), cpu = times_now(CLOCK_PROCESS_CPUTIME_ID);

	for (int i = number(count); i; i--)
		descend(12);
	printf("%.3f %.3f\n", since(start) / 1e6,
	       (double)(times_now(CLOCK_PROCESS_CPUTIME_ID) - cpu) / 1e6);
}

static void now(const char *unused)
{
	printf("%.3f\n", since(0) / 1e6);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *argument);
	} works[] = {
		{ "read", read_all }, { "spawn", spawn },     { "getppid", ask_parent },
		{ "storm", storm },   { "latency", latency }, { "spin", spin },
		{ "work", work },     { "now", now },
	};

	if (argc < 2)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(works); i++) {
		if (!strcmp(argv[1], works[i].name)) {
			works[i].run(argc > 2 ? argv[2] : "1");
			return 0;
		}
	}
	errx(2, "unknown work '%s'", argv[1]);
}
