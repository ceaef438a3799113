/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the current task is ending, and what its process has used, as in module/ending.c. */
#ifndef NSDUMP_LIVE_BPF_ENDING_BPF_H
#define NSDUMP_LIVE_BPF_ENDING_BPF_H

#include "live/bpf/tracer.bpf.h"

#define SIGKILL 9
#define SIGNAL_GROUP_EXIT 0x4

/* Each thread that is reaped spoils a sum. */
#define SUM_TRIES 3
/* Many threads can end at once, and each would walk them all. The last of them finds few. */
#define SUM_BATCH 32
#define SUM_BATCHES 32

/* Of a lock: a spinlock's is 0 while it is free, and a seqlock's is its sequence number. */
static __always_inline __u32 first_word(const void *lock)
{
	__u32 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), lock);
	return word;
}

/* The scheduler's count lacks the time since the last tick, which for a brief job is most of it. */
static __always_inline __u64 own_cpu_time(struct task_struct *task)
{
	__u64 counted = BPF_CORE_READ(task, se.sum_exec_runtime), arrival;
	__s64 rest;

	if (!bpf_core_field_exists(task->sched_info.last_arrival) || !globals.tick)
		return counted;
	arrival = BPF_CORE_READ(task, sched_info.last_arrival);
	rest = BPF_CORE_READ(task, se.prev_sum_exec_runtime) + bpf_ktime_get_ns() +
	       globals.local_offset - arrival - counted;
	if (!arrival || rest < 0)
		return counted;
	return counted + ((__u64)rest < globals.tick ? (__u64)rest : globals.tick);
}

/* Adds the time of some of the other threads after @node. Gives the last of them, or @head. */
__noinline __u64 add_threads(__u64 node, __u64 head)
{
	struct task_report *report = draft_of(DRAFT_EXIT);
	struct task_struct *self = current_task();

	for (int i = 0; report && i < SUM_BATCH; i++) {
		struct task_struct *thread;

		node = (__u64)BPF_CORE_READ((struct list_head *)node, next);
		if (node == head)
			break;
		thread = task_of(node, thread_node);
		if (thread != self)
			report->event.exit.cpu_time += BPF_CORE_READ(thread, se.sum_exec_runtime);
	}
	return node;
}

/* Sets the report's cpu_time to that of all the other threads. False if that came out wrong. */
__noinline int sum_threads(__u64 signal_address)
{
	struct signal_struct *signal = (struct signal_struct *)signal_address;
	struct task_report *report = draft_of(DRAFT_EXIT);
	__u64 head = (__u64)&signal->thread_head, node = head;
	__u32 sequence = first_word(&signal->stats_lock);

	if (!report || sequence & 1 || BPF_CORE_READ(signal, nr_threads) > SUM_BATCH * SUM_BATCHES)
		return false;
	report->event.exit.cpu_time = BPF_CORE_READ(signal, sum_sched_runtime);
	for (int i = 0; i <= SUM_BATCHES; i++) {
		node = add_threads(node, head);
		if (node == head)
			return first_word(&signal->stats_lock) == sequence;
	}
	return false;
}

/* The OOM killer sends its signal first and marks its victim then, both under the task's lock. */
static __always_inline __u32 oom_flag(struct task_struct *task)
{
	bool may_yet_be_marked = first_word(&task->alloc_lock);

	if (BPF_CORE_READ(task, signal, oom_mm))
		return NSD_EXIT_OOM;
	return may_yet_be_marked ? 0 : NSD_EXIT_NOT_OOM;
}

static __always_inline __u64 peak_memory(struct task_struct *task)
{
	return BPF_CORE_READ(task, signal, maxrss) * globals.page_size;
}

/* Every thread that finds none alive has NSD_EXIT_GROUP_DEAD. The reader leaves it to the first. */
__noinline int write_ending(void)
{
	struct task_report *report = draft_of(DRAFT_EXIT);
	struct task_struct *task = current_task(), *judged;
	struct signal_struct *signal = BPF_CORE_READ(task, signal);
	bool last = !BPF_CORE_READ(signal, live.counter);

	if (!report)
		return 0;
	judged = last ? BPF_CORE_READ(task, group_leader) : task;
	if (BPF_CORE_READ(signal, flags) & SIGNAL_GROUP_EXIT)
		report->event.exit.exit_code = BPF_CORE_READ(signal, group_exit_code);
	else
		report->event.exit.exit_code = BPF_CORE_READ(judged, exit_code);
	/* The OOM killer also marks a task that was exiting anyway, to let it finish. */
	if (report->event.exit.exit_code == SIGKILL)
		report->event.exit.flags = oom_flag(task);
	if (!last)
		return 0;
	report->event.exit.flags |= NSD_EXIT_GROUP_DEAD;
	report->nr_threads = BPF_CORE_READ(signal, nr_threads);
	report->event.exit.peak_memory = peak_memory(task);
	for (int i = 0; i < SUM_TRIES; i++) {
		if (sum_threads((__u64)signal)) {
			report->event.exit.cpu_time += own_cpu_time(task);
			return 0;
		}
	}
	report->event.exit.cpu_time = 0;
	return 0;
}

#endif
