/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What off_cpu.bpf.c reads of the kernel: a task's state, and its run queue. */
#ifndef NSDUMP_RECORD_OFF_CPU_SCHEDULER_BPF_H
#define NSDUMP_RECORD_OFF_CPU_SCHEDULER_BPF_H

#include "ebpf/kernel.bpf.h"

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NOLOAD 0x400

/* Of the tracepoint contention_begin. */
#define LCB_F_SPIN 0x1
#define LCB_F_PERCPU 0x10
#define LCB_F_MUTEX 0x20

static __always_inline bool can_throttle(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

/* For how long @queue has been throttled in all. It may have been freed, and then gives junk. */
static __always_inline __u64 throttled_time(struct cfs_rq *queue)
{
	struct rq *rq = BPF_CORE_READ(queue, rq);
	__u64 ended, since, now;

	if (bpf_core_field_exists(queue->throttled_clock_self)) {
		ended = BPF_CORE_READ(queue, throttled_clock_self_time);
		since = BPF_CORE_READ(queue, throttled_clock_self);
		now = BPF_CORE_READ(rq, clock);
	} else {
		ended = BPF_CORE_READ(queue, throttled_clock_pelt_time);
		since = BPF_CORE_READ(queue, throttled_clock_pelt);
		now = BPF_CORE_READ(rq, clock_pelt) - BPF_CORE_READ(rq, lost_idle_time);
	}
	return BPF_CORE_READ(queue, throttle_count) && since ? ended + now - since : ended;
}

/* The same for a queue that is in use, with no call of a helper unless it is throttled now. */
static __always_inline __u64 throttled_time_quickly(struct cfs_rq *queue)
{
	if (queue->throttle_count)
		return throttled_time(queue);
	if (bpf_core_field_exists(queue->throttled_clock_self))
		return queue->throttled_clock_self_time;
	return queue->throttled_clock_pelt_time;
}

#endif
