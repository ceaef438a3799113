// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits in known ways.
 *
 *   waits split FILE CPU.MAX ROUNDS MS  the main thread spends up to MS on each of five things in
 *                                       a round, and prints for each its function and the
 *                                       microseconds elapsed, on the CPU and in a run queue.
 *                                       FILE is on a slow disk, and CPU.MAX that of its cgroup
 *   waits park FILE                     a thread in each of several waits, for ever
 *   waits queue FILE                    three threads write to FILE at once, for ever
 *   waits ping-pong ROUNDS              prints the nanoseconds that a round over two pipes takes
 *   waits naps THREADS MICROSECONDS     each thread sleeps so long, over and over
 *   waits faults PAGES                  touches so many new pages, and calls getppid() for each
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SHOWN __attribute__((noinline))
#define BLOCK 4096

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t take_it, taken;
static const char *path, *cpu_max;
static long span_us;

static long long read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static long long queued_us(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	long long queued;

	if (!file || fscanf(file, "%*d %lld", &queued) != 1)
		err(1, "schedstat");
	fclose(file);
	return queued / 1000;
}

static void start(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
}

static void *hold_mutex(void *unused)
{
	pthread_setname_np(pthread_self(), "holder");
	while (!sem_wait(&take_it)) {
		pthread_mutex_lock(&mutex);
		sem_post(&taken);
		usleep(span_us);
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

SHOWN static void wait_for_mutex(void)
{
	sem_post(&take_it);
	sem_wait(&taken);
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

/* Each of them is shorter than the period of their samples. */
SHOWN static void sleep_briefly(void)
{
	for (long long end = read_us(CLOCK_MONOTONIC) + span_us; read_us(CLOCK_MONOTONIC) < end;)
		usleep(1500);
}

SHOWN static void read_disk(void)
{
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	int fd = open(path, O_RDONLY | O_DIRECT);

	for (long long end = read_us(CLOCK_MONOTONIC) + span_us; read_us(CLOCK_MONOTONIC) < end;)
		if (pread(fd, block, BLOCK, 0) != BLOCK)
			err(1, "%s", path);
	close(fd);
}

static void spin(long length_us)
{
	for (long long end = read_us(CLOCK_MONOTONIC) + length_us; read_us(CLOCK_MONOTONIC) < end;)
		for (volatile int i = 0; i < 10000; i++)
			;
}

SHOWN static void work(void)
{
	spin(span_us / 2);
}

static void set_quota(const char *text)
{
	int fd = open(cpu_max, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		err(1, "%s", cpu_max);
	close(fd);
}

SHOWN static void run_under_quota(void)
{
	set_quota("5000 50000");
	spin(span_us);
	set_quota("max");
}

static void split(long rounds)
{
	struct {
		const char *name;
		void (*run)(void);
		long long elapsed, cpu, queued;
	} parts[] = {
#define PART(function) { .name = #function, .run = function }
		PART(wait_for_mutex),  PART(sleep_briefly), PART(read_disk),
		PART(run_under_quota), PART(work),
	};
	const long count = sizeof(parts) / sizeof(*parts);

	sem_init(&take_it, 0, 0);
	sem_init(&taken, 0, 0);
	start(hold_mutex);
	for (long i = 0; i < rounds * count; i++) {
		parts[i % count].queued -= queued_us();
		parts[i % count].elapsed -= read_us(CLOCK_MONOTONIC);
		parts[i % count].cpu -= read_us(CLOCK_THREAD_CPUTIME_ID);
		parts[i % count].run();
		parts[i % count].cpu += read_us(CLOCK_THREAD_CPUTIME_ID);
		parts[i % count].elapsed += read_us(CLOCK_MONOTONIC);
		parts[i % count].queued += queued_us();
	}
	for (long i = 0; i < count; i++)
		printf("%s %lld %lld %lld\n", parts[i].name, parts[i].elapsed, parts[i].cpu,
		       parts[i].queued);
}

/* None of these calls returns. */
#define PARKED(name, call)                                 \
	SHOWN static void *name(void *unused)              \
	{                                                  \
		pthread_setname_np(pthread_self(), #name); \
		call;                                      \
		return unused;                             \
	}

SHOWN static void descend(int depth)
{
	volatile char frame[1024];

	frame[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		pause();
	frame[1] = frame[0];
}

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

PARKED(in_mutex, pthread_mutex_lock(&mutex))
PARKED(in_rwlock, pthread_rwlock_rdlock(&rwlock))
PARKED(in_flock, flock(open(path, O_RDONLY), LOCK_EX))
PARKED(in_condition, pthread_mutex_lock(&queue_lock); pthread_cond_wait(&has_work, &queue_lock))
PARKED(in_epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1))
PARKED(in_deep_stack, descend(40))

static void park(void)
{
	pthread_mutex_lock(&mutex);
	pthread_rwlock_wrlock(&rwlock);
	if (flock(open(path, O_RDONLY | O_CREAT, 0600), LOCK_EX))
		err(1, "%s", path);
	start(in_mutex);
	start(in_rwlock);
	start(in_flock);
	start(in_condition);
	start(in_epoll);
	start(in_deep_stack);
	pause();
}

/* A file system takes the inode's lock for each of these. */
SHOWN static void *append(void *unused)
{
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_DIRECT, 0600);

	while (write(fd, block, BLOCK) == BLOCK)
		;
	warn("%s", path);
	return unused;
}

static void ping_pong(long rounds)
{
	int ping[2], pong[2];
	long long began;
	char byte = 0;

	if (pipe(ping) || pipe(pong))
		err(1, "pipe");
	if (!fork()) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	began = read_us(CLOCK_MONOTONIC);
	for (long i = 0; i < rounds; i++)
		if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
			err(1, "pipe");
	printf("%lld\n", (read_us(CLOCK_MONOTONIC) - began) * 1000 / rounds);
}

SHOWN static void *nap(void *unused)
{
	while (!usleep(span_us))
		;
	return unused;
}

SHOWN static void touch_pages(long count)
{
	char *pages = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * getpagesize(), MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * getpagesize()] = (char)getppid();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";

	path = argc > 2 ? argv[2] : NULL;
	if (!strcmp(mode, "split") && argc == 6) {
		cpu_max = argv[3];
		span_us = atol(argv[5]) * 1000;
		split(atol(argv[4]));
	} else if (!strcmp(mode, "park")) {
		park();
	} else if (!strcmp(mode, "queue")) {
		start(append);
		start(append);
		append(NULL);
	} else if (!strcmp(mode, "ping-pong")) {
		ping_pong(atol(argv[2]));
	} else if (!strcmp(mode, "naps") && argc == 4) {
		span_us = atol(argv[3]);
		for (long i = atol(argv[2]); i > 0; i--)
			start(nap);
		pause();
	} else if (!strcmp(mode, "faults")) {
		touch_pages(atol(argv[2]));
	} else {
		errx(2, "see the source for its usage");
	}
	return 0;
}
