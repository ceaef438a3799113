// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * translate: takes every task inside a PID namespace to its innermost tid, through libnsdump and by
 * reading NSpid, and checks that they agree. Prints the nanoseconds for each, and the allocations
 * that the library made. The library's turn runs under seccomp's strict mode, where a system call
 * other than read(), write() and exit() is fatal.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/seccomp.h>

#include <nsdump.h>

#include "base/times.h"
#include "base/vec.h"

#define PASSES 1000

struct question {
	s32 tid;
	u32 ns_id;
	s32 answer;
};

static VEC(struct question) questions;
static u64 allocations;

/* Linked with --wrap=malloc and so on. */
#define COUNT_CALLS(name, parameters, arguments) \
	void *__real_##name parameters;          \
	void *__wrap_##name parameters;          \
	void *__wrap_##name parameters           \
	{                                        \
		allocations++;                   \
		return __real_##name arguments;  \
	}

COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

/* 0 if the task is gone. */
static s32 read_nspid(s32 tid)
{
	char text[4096], *end;
	ssize_t len;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/status", tid);
	fd = open(text, O_RDONLY);
	len = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[len > 0 ? len : 0] = '\0';
	end = strstr(text, "\nNSpgid:");
	return end ? (s32)strtol(memrchr(text, '\t', (size_t)(end - text)), NULL, 10) : 0;
}

static _Noreturn void ask_library(const struct nsdump *session, u64 time, u64 *allocated)
{
	u64 before = allocations;
	int wrong = 0;

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
		err(1, "seccomp");
	for (int pass = 0; pass < PASSES; pass++)
		vec_for_each(q, &questions)
			wrong |= q->answer && nsdump_translate(session, NSDUMP_HOST, q->ns_id,
							       q->tid, time) != q->answer;
	*allocated = allocations - before;
	syscall(SYS_exit, wrong);
	abort();
}

static void gather_questions(const struct nsdump *session)
{
	struct nsdump_task task = { .size = sizeof(task) };
	size_t cursor = 0;

	while (nsdump_next_task(session, NSDUMP_ANY_TIME, &cursor, &task) == 1)
		if (task.level &&
		    !vec_push(&questions, (struct question){ task.tid[0], task.ns_id }))
			errx(1, "out of memory");
	if (!questions.len)
		errx(1, "no task is in a PID namespace");
	/* In order of tid the model's tasks would be in order in memory too. */
	for (size_t i = 1; i < questions.len; i++) {
		struct question *other = &questions.at[(size_t)random() % i], own = questions.at[i];

		questions.at[i] = *other;
		*other = own;
	}
}

int main(void)
{
	u64 *allocated =
		mmap(NULL, sizeof(u64), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct nsdump_status status = { .size = sizeof(status) };
	struct nsdump *session = nsdump_new();
	u64 start, proc_ns, library_ns;
	struct rusage used;
	int result;

	if (!session || nsdump_open_live(session, 0) || nsdump_sync(session, NSDUMP_ANY_TIME, -1) ||
	    nsdump_get_status(session, &status))
		errx(1, "%s", session ? nsdump_error(session) : "out of memory");
	gather_questions(session);

	start = times_now(CLOCK_PROCESS_CPUTIME_ID);
	vec_for_each(q, &questions)
		q->answer = read_nspid(q->tid);
	proc_ns = times_now(CLOCK_PROCESS_CPUTIME_ID) - start;

	if (!fork())
		ask_library(session, status.known_until, allocated);
	if (wait3(&result, 0, &used) < 0 || result)
		errx(1, "the library gave a wrong id or made a system call");
	library_ns = (u64)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * NSEC_PER_SEC +
		     (u64)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * NSEC_PER_USEC;
	printf("%.1f %.1f %llu\n", (double)library_ns / PASSES / (double)questions.len,
	       (double)proc_ns / (double)questions.len, *allocated);
	return 0;
}
