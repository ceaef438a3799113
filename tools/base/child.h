/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Child processes: other programs, and functions of this one that may wait for ever. A thread would
 * not do for those: one that a file system keeps waiting also keeps its process from ending.
 */
#ifndef NSDUMP_BASE_CHILD_H
#define NSDUMP_BASE_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

/* The child's descriptors. It has no others but /dev/null as the first three. */
#define CHILD_SOCKET 3
#define CHILD_GIVEN 4

#define CHILD_MAX_FDS 2 /* given at the start, or sent with one message */

/* All zeros is no child. */
struct child {
	pid_t pid;
	int socket; /* connected to its CHILD_SOCKET */
};

struct child_options {
	const char *name; /* as ps shows it */
	int socket_type; /* SOCK_STREAM or SOCK_SEQPACKET */
	void (*run)(void *data); /* the child exits when it returns */
	void *data;
	const int *given; /* descriptors that become its CHILD_GIVEN and the next */
	int nr_given;
	bool outlives; /* it is not killed when its parent ends */
};

/* The child has every signal blocked, and / as its directory. The caller must have one thread. */
struct error *child_start(struct child *child, const struct child_options *options);

/* Kills the child, and waits up to @wait_ms for it to end. Harmless if there is none. */
void child_stop(struct child *child, int wait_ms);

/* One message between a child and its parent, either way. The descriptors stay the sender's too. */
bool child_send(int socket, const void *data, size_t size, const int *fds, size_t nr_fds);
/* Its size, or -1: EPIPE at the end, EMFILE if descriptors were lost. Sets those that came. */
ssize_t child_receive(int socket, void *data, size_t size, int fds[CHILD_MAX_FDS]);

struct child_program {
	char *const *argv; /* argv[0] is looked for in PATH */
	int output; /* becomes its standard output; 0 leaves that alone */
	bool quiet; /* its other standard descriptors are /dev/null */
	const sigset_t *mask; /* NULL for the caller's */
};

/* Starts another program. -1 with errno if it cannot be run. */
pid_t child_spawn(const struct child_program *program);
/* Its wait status. -1 with errno if there is no such child, as for a @pid of -1. */
int child_wait(pid_t pid);
/* The wait status of a child that keeps all descriptors, and exits with what @run returns. */
int child_call(int (*run)(void *data), void *data);

#endif
