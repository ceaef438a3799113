// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ids-endings CGROUP: children that end in every way, one after the other. Prints what wait4() says
 * of each as a line of JSON. Those that are to run out of memory join CGROUP, which has a limit.
 */
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "ids.h"

#define MIB (1 << 20)

static const char *cgroup_procs;

static void burn(long ms)
{
	struct timespec used;

	do {
		for (volatile int i = 0; i < 20000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms);
}

static void *take(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
}

static void *burn_and_end(void *unused)
{
	burn(100);
	return unused;
}

static void *just_rest(void *unused)
{
	rest();
	return unused;
}

static void succeed(void)
{
}

static void fail(void)
{
	_exit(3);
}

static void crash(void)
{
	must(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	raise(SIGSEGV);
}

static void dump_core(void)
{
	must(setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	start_thread(just_rest, NULL);
	abort();
}

static void be_killed(void)
{
	raise(SIGKILL);
}

static void run_out(void)
{
	write_file(cgroup_procs, "0");
	for (;;)
		memset(take(MIB), 1, MIB);
}

static void run_out_with_threads(void)
{
	for (int i = 0; i < 4; i++)
		start_thread(just_rest, NULL);
	run_out();
}

/* By its end, the memory and two of the threads are gone. */
static void work(void)
{
	munmap(take(16 * MIB), 16 * MIB);
	pthread_join(start_thread(burn_and_end, NULL), NULL);
	pthread_join(start_thread(burn_and_end, NULL), NULL);
	start_thread(just_rest, NULL);
	burn(100);
}

/* The program that follows is small, unless it is told to work. */
static void exec_from_large(const char *what)
{
	take(8 * MIB);
	execl("/proc/self/exe", "ids-endings", "--", what, NULL);
}

static void stay_small(void)
{
	exec_from_large("stays-small");
}

static void grow(void)
{
	exec_from_large("grows");
}

static void *outlive(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	burn(100);
	syscall(SYS_exit, 6);
	return NULL;
}

/* Kernels differ in whose status is the process's. */
static void leave_first(void)
{
	static pthread_t self;

	self = pthread_self();
	start_thread(outlive, &self);
	syscall(SYS_exit, 5);
}

static long long nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

static void run(const char *name, void (*body)(void))
{
	pid_t child = must(fork());
	struct rusage usage;
	int status;

	if (!child) {
		set_name(name);
		body();
		_exit(0);
	}
	must(wait4(child, &status, 0, &usage));
	dprintf(STDOUT_FILENO,
		"{\"name\": \"%s\", \"pid\": %d, \"status\": %d, \"cpu_time\": %lld, \"peak_memory\": %ld}\n",
		name, child, status, nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime),
		usage.ru_maxrss * 1024);
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		set_name(argv[2]);
		return !strcmp(argv[2], "grows") && take(16 * MIB) == MAP_FAILED;
	}
	if (argc != 2 || asprintf((char **)&cgroup_procs, "%s/cgroup.procs", argv[1]) < 0)
		errx(2, "usage: ids-endings CGROUP");
	keep_to_one_cpu();
	run("fails", fail);
	run("crashes", crash);
	run("dumps-core", dump_core);
	run("is-killed", be_killed);
	run("runs-out", run_out);
	run("threads-run-out", run_out_with_threads);
	run("works", work);
	run("leaves-first", leave_first);
	run("stays-small", stay_small);
	run("grows", grow);
	for (int i = 0; i < 18; i++)
		run("succeeds", succeed);
	return 0;
}
