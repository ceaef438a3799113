// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ids-life DEPTH STORY [NUMBER]: plays a story of births and deaths, DEPTH namespaces down.
 *
 * Its tasks write rows of CSV: label,time,tid,pid,ppid,ns,ids. The time is CLOCK_MONOTONIC in
 * seconds, tid to ns are as the task sees them, and ids is its NSpid: its tid at every level.
 * A story that leaves tasks behind prints "ready" and rests.
 */
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include <linux/io_uring.h>

#include "ids.h"

#define SPIN_NS 400000000

static void *tell(void *label)
{
	int fd = must(open("/proc/thread-self/status", O_RDONLY)), len;
	char status[4096], row[512], *ids;
	struct timespec now;
	struct stat ns;

	status[must(read(fd, status, sizeof(status) - 1))] = '\0';
	close(fd);
	ids = strstr(status, "\nNSpid:\t") + strlen("\nNSpid:\t");
	ids[strcspn(ids, "\n")] = '\0';
	for (char *tab = ids; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	must(stat("/proc/thread-self/ns/pid", &ns));
	clock_gettime(CLOCK_MONOTONIC, &now);
	len = snprintf(row, sizeof(row), "%s,%ld.%09ld,%d,%d,%d,%lu,%s\n", (char *)label,
		       now.tv_sec, now.tv_nsec, gettid(), getpid(), getppid(), ns.st_ino, ids);
	must(write(STDOUT_FILENO, row, (size_t)len));
	return NULL;
}

static void *tell_and_rest(void *label)
{
	tell(label);
	say_ready();
	rest();
}

/* A process and a second thread, which stay. */
static void stay(int unused)
{
	(void)unused;
	tell("main");
	start_thread(tell_and_rest, "thread");
	rest();
}

static void threads(int count)
{
	tell("main");
	while (count--)
		pthread_join(start_thread(tell, "thread"), NULL);
}

static void *fork_and_leave(void *gate)
{
	if (must(fork()))
		return NULL;
	gate_wait(*(struct gate *)gate);
	return tell_and_rest("child");
}

static void thread_forks(int unused)
{
	struct gate gate = gate_create();

	(void)unused;
	tell("main");
	pthread_join(start_thread(fork_and_leave, &gate), NULL);
	gate_pass(gate);
	rest();
}

/* main -> reaper -> middle -> orphan, and the middle exits. */
static void orphan(int subreaper)
{
	struct gate told;
	pid_t middle;

	tell("main");
	if (must(fork()))
		rest();
	must(prctl(PR_SET_CHILD_SUBREAPER, subreaper));
	tell("reaper");
	if (must(fork()))
		rest();
	middle = getpid();
	tell("middle");
	told = gate_create();
	if (must(fork())) {
		gate_wait(told);
		_exit(0);
	}
	tell("before");
	gate_pass(told);
	while (getppid() == middle)
		usleep(1000);
	tell_and_rest("after");
}

static void *call_exec(void *unused)
{
	(void)unused;
	tell("caller");
	must(execl("/proc/self/exe", "ids-life", "0", "execed", NULL));
	return NULL;
}

static void thread_execs(int unused)
{
	(void)unused;
	tell("main");
	start_thread(call_exec, NULL);
	rest();
}

static void execed(int unused)
{
	(void)unused;
	tell_and_rest("after");
}

static _Noreturn void spin_as(char *name)
{
	struct timespec used;

	set_name(name);
	tell(name);
	do {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (!used.tv_sec && used.tv_nsec < SPIN_NS);
	_exit(0);
}

/* Two busy processes in turn have one pid. At level 0 another task may take it first: try again. */
static void reuse(int unused)
{
	pid_t first, second;
	char last[16];

	(void)unused;
	do {
		first = must(fork());
		if (!first)
			spin_as("first");
		reap(first);
		snprintf(last, sizeof(last), "%d", first - 1);
		write_file("/proc/sys/kernel/ns_last_pid", last);
		second = must(fork());
		if (!second && getpid() == first)
			spin_as("second");
		if (!second)
			_exit(0);
		reap(second);
	} while (second != first);
}

static void namespaces(int count)
{
	while (count--) {
		pid_t init = fork_namespace();

		if (!init) {
			tell("init");
			_exit(0);
		}
		reap(init);
	}
}

/* The kernel starts a worker thread for a request that is marked asynchronous. */
static void io_worker(int unused)
{
	struct io_uring_params params = { 0 };
	int ring = must(syscall(SYS_io_uring_setup, 1, &params));
	char *queue = mmap(NULL, params.sq_off.array + sizeof(int), PROT_READ | PROT_WRITE,
			   MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE,
					    MAP_SHARED, ring, IORING_OFF_SQES);

	(void)unused;
	if (queue == MAP_FAILED || request == MAP_FAILED)
		err(1, "mmap");
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_NOP, .flags = IOSQE_ASYNC };
	*(volatile unsigned int *)(queue + params.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	tell_and_rest("main");
}

/* Processes come and go; every sixteenth leaves an orphan behind. 0 goes on for ever. */
static void storm(int count)
{
	set_name("storm");
	for (int i = 0; !count || i < count; i++) {
		pid_t child = must(fork());

		if (!child && count && i % 16 == 0 && !must(fork()))
			rest();
		if (!child)
			_exit(0);
		reap(child);
	}
	tell_and_rest("main");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(int number);
	} stories[] = {
		{ "stay", stay },
		{ "threads", threads },
		{ "thread-forks", thread_forks },
		{ "orphan", orphan },
		{ "thread-execs", thread_execs },
		{ "execed", execed },
		{ "reuse", reuse },
		{ "namespaces", namespaces },
		{ "io-worker", io_worker },
		{ "storm", storm },
	};

	keep_to_one_cpu();
	for (size_t i = 0; argc > 2 && i < sizeof(stories) / sizeof(*stories); i++) {
		if (strcmp(argv[2], stories[i].name) != 0)
			continue;
		for (int depth = number(argv[1]); depth; depth--) {
			pid_t init = fork_namespace();

			if (init) {
				reap(init);
				return 0;
			}
		}
		stories[i].play(argc > 3 ? number(argv[3]) : 0);
		return 0;
	}
	errx(2, "usage: ids-life DEPTH STORY [NUMBER]");
}
