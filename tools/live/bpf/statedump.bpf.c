// SPDX-License-Identifier: LGPL-2.1-or-later
/* Describes every task, or one. Both programs run in the reader, and so share one draft. */
#include "live/bpf/snapshot.bpf.h"

#define NSPROXY_TRIES 3
#define EXIT_DEAD 0x10

/* False if the task is out of sight, or was reaped meanwhile. */
static __always_inline bool describe(struct task_struct *task)
{
	int result = take_snapshot(0, (__u64)task);

	if (result == SNAPSHOT_NONE ||
	    (result == SNAPSHOT_PART && !BPF_CORE_READ(task, thread_pid)))
		return false;
	/* A task lets go of its nsproxy before that is freed. */
	for (int i = 0; i < NSPROXY_TRIES; i++) {
		struct nsproxy *nsproxy = BPF_CORE_READ(task, nsproxy);

		write_namespaces(0, (__u64)nsproxy);
		if (BPF_CORE_READ(task, nsproxy) == nsproxy)
			return true;
	}
	write_namespaces(0, 0);
	return true;
}

/* Whether an exec from a second thread has taken a leader's id and start time from it. */
static __always_inline bool was_replaced(struct task_struct *task)
{
	int exit_state = BPF_CORE_READ(task, exit_state);
	struct task_struct *successor = exit_state ? holder_of(tgid_of(task)) : NULL;

	return successor && successor != task &&
	       BPF_CORE_READ(successor, start_time) == BPF_CORE_READ(task, start_time) &&
	       (exit_state == EXIT_DEAD || BPF_CORE_READ(task, group_leader) == task);
}

/* The kernel walks the PID namespace of whoever begins the iteration, in order of id. */
SEC("iter/task")
int dump_task(struct bpf_iter__task *iteration)
{
	struct task_report *report = begin_report(0, NSD_TASK);
	struct task_struct *task;
	bool is_described;
	__u64 size;

	if (!report || !iteration->task)
		return 0;
	/* Through the draft, so that the verifier takes the pointer for a number. */
	report->lost = (__u64)iteration->task;
	task = (struct task_struct *)*(volatile __u64 *)&report->lost;
	is_described = describe(task);
	if (was_replaced(task))
		return ITERATE_AGAIN;
	if (!is_described)
		return 0;
	size = sizeof(report->task) + report->used;
	barrier_var(size);
	if (size <= sizeof(report->task) + REPORT_DATA_MAX)
		bpf_seq_write(iteration->meta->seq, &report->task, size);
	return 0;
}

SEC("raw_tp")
int query_task(struct bpf_raw_tracepoint_args *context)
{
	struct task_report *report = begin_report(0, NSD_REFRESH);
	struct pid *pid = (struct pid *)find_pid(globals.ns, context->args[0]);
	struct task_struct *task = holder_of(pid);

	if (!report || !task)
		return QUERY_DONE;
	if (!describe(task))
		return holder_of(pid) == task ? QUERY_DONE : QUERY_AGAIN;
	if ((__u64)report->task.tid != context->args[0])
		return QUERY_AGAIN;
	send_report(0, 1, WAKE_WHEN_FULL);
	return QUERY_DONE;
}
