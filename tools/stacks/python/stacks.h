/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks that the BPF program has sent, until their samples have come. */
#ifndef NSDUMP_STACKS_PYTHON_STACKS_H
#define NSDUMP_STACKS_PYTHON_STACKS_H

#include "base/slice.h"
#include "base/vec.h"
#include "stacks/python/walker.bpf.h"

/* A stack's time and its sample's are taken in one interrupt, which a hypervisor can hold up. */
#define PYTHON_TIMES_APART (250 * NSEC_PER_MSEC)

/* In the order of their times. */
struct cpu_stacks {
	struct python_stack **at;
	size_t len, cap;
};

/* All zeros is none. */
struct python_stacks {
	VEC(struct cpu_stacks) cpus;
	struct cpu_stacks swept; /* of threads that were waiting */
	size_t bytes;
};

/* Takes a struct python_stack with its frames. One that is damaged, or finds no room, is dropped. */
void python_stacks_add(struct python_stacks *stacks, struct slice record);
/* The one that was sent for a sample with @wanted's CPU, time, registers and pid, or NULL. */
const struct python_stack *python_stacks_find(const struct python_stacks *stacks,
					      const struct python_stack *wanted);
void python_stacks_forget_before(struct python_stacks *stacks, u64 time);
void python_stacks_deinit(struct python_stacks *stacks);

static inline const struct python_frame *python_frames_of(const struct python_stack *stack)
{
	return (const void *)(stack + 1);
}

#endif
