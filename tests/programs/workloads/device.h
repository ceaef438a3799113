/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For the programs that talk to the device directly. A failed check ends the process with 1. */
#ifndef TESTS_WORKLOADS_DEVICE_H
#define TESTS_WORKLOADS_DEVICE_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <nsstatedump/abi.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PATIENCE_MS 120000
#define PAGE ((size_t)4096)

static inline void check(bool ok, const char *what, const char *file, int line)
{
	if (ok)
		return;
	fprintf(stderr, "%s:%d: failed: %s (errno: %m)\n", file, line, what);
	_exit(1);
}

static inline void check_equal(long long got, long long wanted, const char *what, const char *file,
			       int line)
{
	if (got != wanted)
		fprintf(stderr, "got %lld, expected %lld\n", got, wanted);
	check(got == wanted, what, file, line);
}

#define CHECK(ok) check(ok, #ok, __FILE__, __LINE__)
#define EQUAL(got, wanted) check_equal(got, wanted, #got " == " #wanted, __FILE__, __LINE__)
#define FAILS(call, error) check((call) == -1 && errno == (error), #call, __FILE__, __LINE__)

/* request(fd, DUMP, nsd_dump_args, .reason = 1) */
#define request(fd, name, type, ...) \
	ioctl(fd, NSD_IOC_##name, &(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

static inline int open_device(void)
{
	int fd = open(NSD_DEVICE_PATH, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	CHECK(fd >= 0);
	return fd;
}

static inline struct nsd_stats stats_of(int fd)
{
	struct nsd_stats stats = { .size = sizeof(stats) };

	EQUAL(ioctl(fd, NSD_IOC_STATS, &stats), 0);
	return stats;
}

static inline uint64_t now_of(int fd)
{
	struct nsd_now now = { .size = sizeof(now) };

	EQUAL(ioctl(fd, NSD_IOC_NOW, &now), 0);
	return now.monotonic;
}

static inline bool is_readable(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	return poll(&entry, 1, timeout_ms) == 1 && entry.revents == POLLIN;
}

static inline pid_t start_child(void)
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static inline void expect_success(pid_t pid)
{
	int status = -1;

	EQUAL(waitpid(pid, &status, 0), pid);
	EQUAL(status, 0);
}

static inline void kill_child(pid_t pid)
{
	EQUAL(kill(pid, SIGKILL), 0);
	EQUAL(waitpid(pid, NULL, 0), pid);
}

static inline void in_child(void (*body)(void))
{
	pid_t pid = start_child();

	if (!pid) {
		body();
		_exit(0);
	}
	expect_success(pid);
}

/* Runs @body as pid 1 of a new PID namespace, where it sees no events but its own. */
static inline void in_pid_namespace(void (*body)(void))
{
	pid_t pid = start_child();

	if (!pid) {
		EQUAL(unshare(CLONE_NEWPID), 0);
		in_child(body);
		_exit(0);
	}
	expect_success(pid);
}

static inline void do_nothing(void)
{
}

static inline void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static inline void start_sleepers(long count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 5 * PAGE);
	pthread_attr_setguardsize(&attributes, 0);
	while (count--)
		EQUAL(pthread_create(&thread, &attributes, sleep_for_ever, NULL), 0);
}

static inline void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);

	CHECK(fd >= 0);
	EQUAL(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

/* Maps the file's first page as code. The caller may unmap it. */
static inline void *map_code(const char *path)
{
	int fd = open(path, O_RDONLY);
	void *at = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	CHECK(at != MAP_FAILED);
	close(fd);
	return at;
}

struct scenario {
	const char *name;
	void (*run)(void);
	bool alone; /* in a PID namespace of its own */
};

/* The number after the scenario's name. */
static long amount;

static inline int run_scenario(const struct scenario *all, size_t count, int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (strcmp(argv[1], all[i].name) != 0)
			continue;
		if (all[i].alone)
			in_pid_namespace(all[i].run);
		else
			all[i].run();
		return 0;
	}
	fprintf(stderr, "usage: %s SCENARIO [AMOUNT]\n", argv[0]);
	return 2;
}

#endif
