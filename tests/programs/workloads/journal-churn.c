// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: journal-churn STOP-FILE
 *
 * Runs containers, a few at a time, until STOP-FILE exists. Number N is one process with the host
 * name churn-N. It works in work_even() or work_odd(), sleeps, and exits or is killed. For each this
 * prints: N, its pid, its exit status, its signal (one of the two is -1), two monotonic times that
 * its start lies between, and two for its end.
 */
#include <time.h>

#include "ids.h"

#define AT_ONCE 4
#define ROUNDS 2000000

static volatile unsigned long sum;

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void work_even(void)
{
	for (int i = 0; i < ROUNDS; i++)
		sum += i;
}

static __attribute__((noinline)) void work_odd(void)
{
	for (int i = 0; i < ROUNDS; i++)
		sum -= i;
}

/* Most are within one segment of a tenth of a second, or two. A few outlast a hundred. */
static useconds_t sleep_of(long number)
{
	return number % 101 == 0 ? 12000000 : (useconds_t)(number * 7919 % 300) * 1000;
}

static bool is_killed(long number)
{
	return number % 5 == 0;
}

static int inside(long number)
{
	(number % 2 ? work_odd : work_even)();
	usleep(sleep_of(number));
	if (is_killed(number))
		rest();
	return (int)(number % 7);
}

static void run_container(long number)
{
	long long before = nanoseconds(), started, alive;
	long pid = must(syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWUTS | SIGCHLD, 0, 0, 0, 0));
	char name[32];
	int status;

	if (!pid) {
		must(sethostname(name, snprintf(name, sizeof(name), "churn-%ld", number)));
		must(execl("/proc/self/exe", "journal-churn", "inside", strchr(name, '-') + 1,
			   NULL));
	}
	started = nanoseconds();
	alive = before + sleep_of(number) * 1000LL;
	if (is_killed(number)) {
		/* By now it has its name. */
		snprintf(name, sizeof(name), "/proc/%ld/comm", pid);
		for (char comm[4] = ""; strcmp(comm, "exe") != 0; usleep(sleep_of(number) + 1000)) {
			int fd = must(open(name, O_RDONLY));

			must(read(fd, comm, 3));
			close(fd);
		}
		alive = nanoseconds();
		must(kill((pid_t)pid, SIGKILL));
	}
	must(wait(&status));
	dprintf(STDOUT_FILENO, "%ld %ld %d %d %lld %lld %lld %lld\n", number, pid,
		WIFEXITED(status) ? WEXITSTATUS(status) : -1,
		WIFEXITED(status) ? -1 : WTERMSIG(status), before, started, alive, nanoseconds());
}

int main(int argc, char **argv)
{
	int status;

	if (argc == 3)
		return inside(strtol(argv[2], NULL, 10));
	if (argc != 2)
		errx(2, "usage: journal-churn STOP-FILE");
	for (long first = 1; first <= AT_ONCE; first++) {
		if (must(fork()))
			continue;
		for (long number = first; access(argv[1], F_OK); number += AT_ONCE)
			run_container(number);
		return 0;
	}
	while (wait(&status) > 0)
		if (status)
			return 1;
	return 0;
}
