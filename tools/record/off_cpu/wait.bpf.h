/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What off_cpu.bpf.c and the recorder share. Times are in nanoseconds. */
#ifndef NSDUMP_RECORD_OFF_CPU_WAIT_BPF_H
#define NSDUMP_RECORD_OFF_CPU_WAIT_BPF_H

#include <linux/types.h>

#define WAIT_KERNEL_FRAMES 127
#define WAIT_REGS 36 /* words of struct pt_regs, on the architecture with most */
#define WAIT_BLOCK 1024 /* a stack is copied in aligned blocks of this size */
#define WAIT_BLOCKS 64

#define WAIT_GOES_ON 0xffff

#define WAIT_UNINTERRUPTIBLE 0x1
#define WAIT_FOR_IO 0x2 /* the kernel counts it as iowait */
#define WAIT_FOR_KERNEL_LOCK 0x4

/* The program's one global variable. */
struct wait_globals {
	/* From the recorder. */
	__u64 shortest_period, longest_period;
	__u64 sample_interval; /* that a CPU keeps on average, if the longest period allows it */
	__u64 until; /* no later time counts */
	__u64 sweep_began;
	__u32 spare_draft; /* the one after those of the CPUs */
	__u32 pid_ns; /* the recorder's */

	/* From the program. */
	__u64 lost;
};

/* A part of a wait, which ends at `time`: first asleep, then in a run queue. */
struct wait_report {
	__u64 time;
	__u64 asleep, queued; /* the time that it stands for, which can be more than its own */
	__u64 throttled; /* of `queued` */
	__u64 began; /* the whole wait; 0 if that was before the recording */
	__u64 unread_blocks; /* a bit for each */
	__s32 tid, pid;
	__u16 cpu; /* or WAIT_GOES_ON */
	__u16 flags; /* WAIT_* */
	__u16 nr_kernel;
	__u16 nr_blocks; /* 0 for a task without user space. The report ends after these */
	__u64 regs[WAIT_REGS];
	__u64 kernel[WAIT_KERNEL_FRAMES];
	__u8 blocks[WAIT_BLOCKS][WAIT_BLOCK]; /* from the one that has the stack pointer */
};

#endif
