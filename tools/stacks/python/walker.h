/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder's end of walker.bpf.c. A child process loads it, because that takes longer than the
 * recorder may leave the kernel's buffers alone.
 */
#ifndef NSDUMP_STACKS_PYTHON_WALKER_H
#define NSDUMP_STACKS_PYTHON_WALKER_H

#include "base/child.h"
#include "stacks/python/build.h"
#include "stacks/python/codes.h"
#include "stacks/python/stacks.h"

enum walker_object {
	WALKER_SETTINGS,
	WALKER_FILES,
	WALKER_PROCESSES,
	WALKER_RECORDS,
	WALKER_PROGRAM,
	WALKER_WAIT_PROGRAM, /* this and the next only if waits are sampled */
	WALKER_SWEEP_LINK,
	WALKER_OBJECTS,
};

struct python_walker {
	struct child loader; /* its socket is readable when there is something to receive */
	int wait_program_type; /* as in struct runtime_host */
	int fds[WALKER_OBJECTS];
	size_t received; /* how many of those */
	struct ring_buffer *records; /* NULL until it is loaded */
	size_t fetched; /* bytes */
	struct python_codes codes;
	struct python_stacks stacks;
};

/* @walker starts as all zeros, and needs python_walker_deinit() on failure too. */
struct error *python_walker_begin_loading(struct python_walker *walker, int wait_program_type);
/* Takes what the loader has sent, without waiting. It is gone at an error, or with `records` set. */
struct error *python_walker_receive(struct python_walker *walker);
void python_walker_deinit(struct python_walker *walker);

/* The rest is for a walker that is loaded. What these two fail to tell shows as lost frames. */
void python_walker_add_file(struct python_walker *walker, const struct python_build *build);
/* @interpreter has the process's addresses. */
void python_walker_add_process(struct python_walker *walker, s32 pid,
			       const struct python_interpreter *interpreter);
/* Has every code sent again, under a new id. */
struct error *python_walker_reseed(struct python_walker *walker);
/* Empties the kernel's buffer into `codes` and `stacks`. True if it had much in it. */
bool python_walker_fetch(struct python_walker *walker);

#endif
