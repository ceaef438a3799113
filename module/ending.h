/* SPDX-License-Identifier: GPL-2.0-only */
/* How the current task is ending, and what its process has used. */
#ifndef NSD_ENDING_H
#define NSD_ENDING_H

#include <linux/types.h>

/* The fields of struct nsd_exit that have these names. */
struct nsd_ending {
	u64 cpu_time;
	u64 peak_memory;
	s32 exit_code;
	u32 flags; /* only those about the OOM killer */
};

/* In bytes, over the address spaces that the current process has left by an exec or its exit. */
u64 nsd_peak_memory(void);

/* For the exit tracepoint. Needs rcu_read_lock(), and no other lock may be held. */
void nsd_ending_read(struct nsd_ending *ending);

#endif
