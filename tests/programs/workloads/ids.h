/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the ids-* workloads share. They leave /proc alone, so NSpid shows them every level. */
#ifndef NSDUMP_WORKLOADS_IDS_H
#define NSDUMP_WORKLOADS_IDS_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL_STACK (20 << 10)

#define must(call) must_succeed((long)(call), #call)

static inline int must_succeed(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return (int)result;
}

static inline _Noreturn void rest(void)
{
	for (;;)
		pause();
}

static inline void set_name(const char *name)
{
	must(prctl(PR_SET_NAME, name));
}

/* Emulated CPUs take turns, so one that waits for another waits long. Children inherit this. */
static inline void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(must(sched_getcpu()), &one);
	must(sched_setaffinity(0, sizeof(one), &one));
}

static inline int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static inline void write_file(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY | O_CLOEXEC));

	must(write(fd, text, strlen(text)));
	close(fd);
}

/* fork(), with the child as pid 1 of a new PID namespace. The caller's later children stay. */
static inline pid_t fork_namespace(void)
{
	int own = must(open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC));
	pid_t pid;

	must(unshare(CLONE_NEWPID));
	pid = must(fork());
	if (pid)
		must(setns(own, CLONE_NEWPID));
	close(own);
	return pid;
}

/* Fails if the child did. */
static inline void reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	if (status)
		errx(1, "a child ended with status %#x", status);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	pthread_attr_setguardsize(&attributes, 0);
	errno = pthread_create(&thread, &attributes, body, argument);
	if (errno)
		err(1, "pthread_create");
	pthread_attr_destroy(&attributes);
	return thread;
}

/* A gate opens when every process that inherited it has passed it or ended. */
struct gate {
	int ends[2];
};

static inline struct gate gate_create(void)
{
	struct gate gate;

	must(pipe2(gate.ends, O_CLOEXEC));
	return gate;
}

static inline void gate_pass(struct gate gate)
{
	close(gate.ends[1]);
}

static inline void gate_wait(struct gate gate)
{
	char byte;

	gate_pass(gate);
	must(read(gate.ends[0], &byte, 1));
	close(gate.ends[0]);
}

static inline void say_ready(void)
{
	must(write(STDOUT_FILENO, "ready\n", strlen("ready\n")));
}

#endif
