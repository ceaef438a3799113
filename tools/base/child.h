/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Child processes that run a function of this program, for work that may wait for ever. A thread
 * would not do: one that a file system keeps waiting also keeps its process from ending.
 */
#ifndef NSDUMP_BASE_CHILD_H
#define NSDUMP_BASE_CHILD_H

#include <sys/types.h>

#include "base/error.h"

/* The child's descriptors. It has no others but /dev/null as the first three. */
#define CHILD_SOCKET 3
#define CHILD_GIVEN 4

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
	int nr_given; /* at most 2 */
	bool outlives; /* it is not killed when its parent ends */
};

/* The child has every signal blocked, and / as its directory. The caller must have one thread. */
struct error *child_start(struct child *child, const struct child_options *options);

/* Kills the child, and waits up to @wait_ms for it to end. Harmless if there is none. */
void child_stop(struct child *child, int wait_ms);

#endif
