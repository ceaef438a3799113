// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reports births, execs, renames, moves and exits, as module/follow.c does. */
#include "live/bpf/ending.bpf.h"
#include "live/bpf/snapshot.bpf.h"

/* execveat() puts "/dev/fd/N/" before a path. */
#define FILENAME_SIZE (4096 + 32 + 1)
#define CGROUP_PATH_SIZE 512
#define EXITING_THREADS_MAX 64
#define MAX_RT_PRIO 100

/* The creator is out of sight if it used setns() from outside the scope. */
static __always_inline void write_creator(struct nsd_fork *out)
{
	struct task_struct *creator = current_task();
	struct pid *pid = BPF_CORE_READ(creator, thread_pid);
	struct upid *innermost = number_at(pid, BPF_CORE_READ(pid, level));

	out->creator_tid = reader_id(pid);
	if (!out->creator_tid)
		return;
	out->creator_pid = reader_id(tgid_of(creator));
	out->creator_ns = BPF_CORE_READ(innermost, ns, ns.inum);
	copy_comm(out->creator_name, creator->comm);
}

SEC("raw_tp/task_newtask")
int BPF_PROG(on_fork, struct task_struct *task)
{
	struct task_report *report =
		begin_event(DRAFT_FORK, NSD_FORK, task, BPF_CORE_READ(task, nsproxy));

	if (!report)
		return 0;
	write_creator(&report->event.fork);
	/* The reader makes an NSD_PID_NS of it too. */
	return send_report(DRAFT_FORK, inner_id(task) == 1 ? 2 : 1, WAKE_SOON);
}

/* @old_pid is a number in the initial namespace, and its struct pid may be gone. */
SEC("raw_tp/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_pid, struct linux_binprm *program)
{
	struct task_report *report =
		begin_event(DRAFT_EXEC, NSD_EXEC, task, BPF_CORE_READ(task, nsproxy));

	if (!report)
		return 0;
	report->event.exec.filename =
		add_text(report, BPF_CORE_READ(program, filename), FILENAME_SIZE);
	report->event.exec.hostname = add_hostname(report);
	report->event.exec.cgroup = add_cgroup(report, DRAFT_EXEC, CGROUP_PATH_SIZE);
	if (old_pid == BPF_CORE_READ(task, pid))
		report->event.exec.old_tid = report->task.tid;
	else if (!globals.level)
		report->event.exec.old_tid = old_pid;
	report->event.exec.earlier_peak = peak_memory(task);
	return send_report(DRAFT_EXEC, 1, WAKE_SOON);
}

/* Another task's namespaces can be read only if they cannot be freed. */
static __always_inline struct nsproxy *lasting_nsproxy(struct task_struct *task)
{
	struct nsproxy *nsproxy = BPF_CORE_READ(task, nsproxy);
	struct task_struct *self = current_task();

	if (nsproxy == BPF_CORE_READ(self, nsproxy) || (__u64)nsproxy == globals.kernel_nsproxy)
		return nsproxy;
	return NULL;
}

SEC("raw_tp/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *name)
{
	struct task_report *report;

	/* The exec event that follows has the new name. */
	if (task == current_task() && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		return 0;
	report = begin_event(DRAFT_RENAME, NSD_RENAME, task, lasting_nsproxy(task));
	if (!report)
		return 0;
	__builtin_memcpy(report->event.rename.old_name, report->task.name, NSD_COMM_LEN);
	__builtin_memset(report->task.name, 0, NSD_COMM_LEN);
	copy_comm(report->task.name, name);
	return send_report(DRAFT_RENAME, 1, WAKE_SOON);
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct nsproxy *nsproxy = BPF_CORE_READ(task, nsproxy);
	struct task_report *report = begin_event(DRAFT_EXIT, NSD_EXIT, task, nsproxy);

	if (!report)
		return 0;
	write_ending();
	report->event.exit.prio = BPF_CORE_READ(task, prio) - MAX_RT_PRIO;
	/* The host name may have been set since the last exec. */
	if (nsproxy && inner_id(task) == 1) {
		report->event.exit.hostname = add_hostname(report);
		report->event.exit.cgroup = add_cgroup(report, DRAFT_EXIT, CGROUP_PATH_SIZE);
	}
	return send_report(DRAFT_EXIT, 1, WAKE_SOON);
}

static __always_inline bool is_exiting(struct task_struct *task)
{
	return BPF_CORE_READ(task, flags) & PF_EXITING;
}

/* 0 after the last. */
__noinline __u64 next_thread(__u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct list_head *node = BPF_CORE_READ(task, thread_node.next);
	struct signal_struct *signal = BPF_CORE_READ(task, signal);

	if (!BPF_CORE_READ(task, thread_pid) || node == &signal->thread_head)
		return 0;
	return (__u64)task_of(node, thread_node);
}

/* A leader that has exited stays behind, and so may a few threads that are exiting. Or 0. */
__noinline __u64 moved_thread(__u64 task)
{
	for (int i = 0; i < EXITING_THREADS_MAX && task; i++, task = next_thread(task))
		if (!is_exiting((struct task_struct *)task))
			return task;
	return 0;
}

/* The kernel also traces a task that it has left where it was, and every v1 hierarchy. */
static __always_inline bool has_arrived(struct task_struct *task, struct cgroup___kernel *target)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);

	return !is_exiting(task) &&
	       (target == BPF_CORE_READ(set, dfl_cgrp) || target == pids_cgroup(set));
}

SEC("raw_tp/cgroup_attach_task")
int BPF_PROG(on_move, struct cgroup___kernel *target, const char *path, struct task_struct *task,
	     __u8 whole_process)
{
	struct task_report *report;
	struct nsd_span text;

	if (whole_process)
		task = (struct task_struct *)moved_thread((__u64)task);
	if (!task || !has_arrived(task, target))
		return 0;
	report = begin_event(DRAFT_MOVE, NSD_CGROUP_MOVE, task, lasting_nsproxy(task));
	if (!report)
		return 0;
	text = add_text(report, path, CGROUP_PATH_SIZE);
	if (text.size < CGROUP_PATH_SIZE)
		report->event.move.cgroup = text;
	report->event.move.target_id = cgroup_id(target);
	report->event.move.hierarchy = BPF_CORE_READ(target, root, hierarchy_id);
	report->event.move.flags = whole_process ? NSD_MOVE_PROCESS : 0;
	return send_report(DRAFT_MOVE, 1, WAKE_SOON);
}
