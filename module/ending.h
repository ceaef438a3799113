/* SPDX-License-Identifier: GPL-2.0-only */
/* How the current task is ending, and what its process has used. */
#ifndef NSD_ENDING_H
#define NSD_ENDING_H

#include <linux/spinlock.h>

#define NSD_DYING_SETS 64
#define NSD_DYING_WAYS 8

/*
 * The processes whose end has been told while other threads were still on their way out. In an exit
 * of the whole group, many threads find that none is alive any more.
 */
struct nsd_dying {
	struct nsd_dying_set {
		raw_spinlock_t lock;
		pid_t tgid[NSD_DYING_WAYS];
		u64 start_time[NSD_DYING_WAYS];
	} sets[NSD_DYING_SETS];
};

/* It must be zeroed. */
void nsd_dying_init(struct nsd_dying *dying);

/*
 * For a thread of a process that has none alive. True for the first that asks. If hundreds of
 * processes with threads are ending at once, it may be true for a later one too.
 */
bool nsd_dying_is_first(struct nsd_dying *dying);

/* The fields of struct nsd_exit that have these names. */
struct nsd_ending {
	u64 cpu_time;
	u64 peak_memory;
	s32 exit_code;
	u32 flags;
};

/* In bytes, over the address spaces that the current process has left by an exec or its exit. */
u64 nsd_peak_memory(void);

/* For the exit tracepoint. Needs rcu_read_lock(), and no other lock may be held. */
void nsd_ending_read(struct nsd_ending *ending, struct nsd_dying *dying);

#endif
