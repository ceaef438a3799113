/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turning a task into an NSD_TASK record, as module/snapshot.c does. No lock can be taken here, so a
 * pointer may be stale; but reading through it cannot fault, and gives zeros if it would.
 */
#ifndef NSDUMP_LIVE_BPF_SNAPSHOT_BPF_H
#define NSDUMP_LIVE_BPF_SNAPSHOT_BPF_H

#include "live/bpf/tracer.bpf.h"

/* A parent that is reaped as we look has handed its children on, so looking again finds another. */
#define PARENT_TRIES 4
#define CGROUP_DEPTH_MAX 32

#define TASK_REPORT 0x7f
#define TASK_IDLE 0x402
#define TASK_RTLOCK_WAIT_OR_FROZEN 0x9000

/* A kind of namespace that the kernel was built without has a NULL pointer. */
#define INUM(nsproxy, kind)                                                                        \
	(bpf_core_field_exists((nsproxy)->kind->ns.inum) ? BPF_CORE_READ(nsproxy, kind, ns.inum) : \
							   0)

enum snapshot_result {
	SNAPSHOT_NONE, /* the task is out of sight, or has been reaped */
	SNAPSHOT_PART, /* a namespace has lost its pid 1, the last of its tasks to be reaped */
	SNAPSHOT_WHOLE,
};

/* A task's id in its own namespace, if that is below level 0; else 0. */
static __always_inline int inner_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	struct upid *innermost = number_at(pid, level);

	return level > globals.level ? BPF_CORE_READ(innermost, nr) : 0;
}

/* In whichever hierarchy has the pids controller. */
static __always_inline struct cgroup___kernel *pids_cgroup(struct css_set *set)
{
	struct cgroup_subsys_state *state;

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, pids_cgrp_id))
		return BPF_CORE_READ(set, dfl_cgrp);
	state = pointer_at(&set->subsys, bpf_core_enum_value(enum cgroup_subsys_id, pids_cgrp_id));
	return BPF_CORE_READ(state, cgroup);
}

/* See NSD_CGROUP_V1. */
static __always_inline struct cgroup___kernel *cgroup_of(struct task_struct *task)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);
	struct cgroup___kernel *unified = BPF_CORE_READ(set, dfl_cgrp), *pids;

	if (BPF_CORE_READ(unified, level))
		return unified;
	pids = pids_cgroup(set);
	return BPF_CORE_READ(pids, level) ? pids : unified;
}

static __always_inline __u64 cgroup_id(struct cgroup___kernel *cgroup)
{
	return BPF_CORE_READ(cgroup, kn, id) |
	       (BPF_CORE_READ(cgroup, root, hierarchy_id) ? NSD_CGROUP_V1 : 0);
}

/* False if the task has left the cgroup @id, if that is too deep, or if the data would reach @limit. */
__noinline int add_cgroup_names(__u32 draft, __u64 id, __u64 limit)
{
	struct cgroup___kernel *cgroup = cgroup_of(current_task());
	struct kernfs_node *node = BPF_CORE_READ(cgroup, kn), *parent;

	if (cgroup_id(cgroup) != id)
		return false;
	for (int i = 0; i <= CGROUP_DEPTH_MAX; i++, node = parent) {
		parent = bpf_core_field_exists(node->parent) ? BPF_CORE_READ(node, parent) :
							       BPF_CORE_READ(node, __parent);
		if (!parent)
			return true;
		if (!add_name(draft, (__u64)BPF_CORE_READ(node, name), limit))
			break;
	}
	return false;
}

/* The path of the current task's cgroup, if it is shorter than @size less one. */
static __always_inline struct nsd_span add_cgroup(struct task_report *report, __u32 draft,
						  __u32 size)
{
	__u64 start = report->used;

	if (add_cgroup_names(draft, report->task.cgroup_id, start + size - 1))
		return span_from(report, start);
	report->used = start;
	return (struct nsd_span){};
}

static __always_inline struct nsd_span add_hostname(struct task_report *report)
{
	struct task_struct *task = current_task();
	struct uts_namespace *uts = BPF_CORE_READ(task, nsproxy, uts_ns);

	return add_text(report, uts->name.nodename, HOSTNAME_SIZE);
}

/* @to is zeroed. */
static __always_inline void copy_comm(char *to, const char *from)
{
	bpf_probe_read_kernel_str(to, NSD_COMM_LEN, from);
}

/* The letter in /proc/PID/stat. */
__noinline int state_letter(__u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	__u64 state = bpf_core_field_exists(task->__state) ?
			      BPF_CORE_READ(task, __state) :
			      BPF_CORE_READ((struct task_struct___state *)task, state);
	__u64 shown = (state | BPF_CORE_READ(task, exit_state)) & TASK_REPORT;
	__u64 letters = 0x505a587454445352; /* "RSDTtXZP", from the lowest byte up */

	if ((state & TASK_IDLE) == TASK_IDLE)
		return 'I';
	if (bpf_core_field_exists(task->__state) && state & TASK_RTLOCK_WAIT_OR_FROZEN)
		return 'D';
	for (int i = 0; i < 7 && shown >> i; i++)
		letters >>= 8;
	return letters & 0xff;
}

/* Adds the level at @index, and makes its namespace the task's. False if that has no pid 1. */
__noinline int add_level(__u32 draft, __u64 index, __u64 pid, __u64 tgid, __u64 parent_tgid)
{
	struct task_report *report = draft_of(draft);
	struct nsd_level *out = report ? (void *)room_for(report, sizeof(*out)) : NULL;
	__u64 level = globals.level + index;
	struct upid *own = number_at((struct pid *)pid, level);
	struct upid *group = number_at((struct pid *)tgid, level);
	struct pid_namespace *ns = BPF_CORE_READ(own, ns);
	struct task_struct *init;

	if (!out)
		return false;
	out->vtid = BPF_CORE_READ(own, nr);
	out->vpid = BPF_CORE_READ(group, nr);
	out->vppid = id_in(parent_tgid, level, (__u64)ns);
	out->level = index;
	out->parent_ns_inum = report->task.pid_ns;
	out->ns_inum = report->task.pid_ns = BPF_CORE_READ(ns, ns.inum);
	report->used += sizeof(*out);
	if (!index || out->vpid == 1) {
		out->ns_start_time = index ? report->task.pid_start_time : globals.ns_start_time;
		return true;
	}
	init = init_of(ns);
	out->ns_start_time = init ? BPF_CORE_READ(init, start_time) : 0;
	return init != NULL;
}

/* Gives the parent's struct pid, or 0 if that is out of sight. */
__noinline __u64 write_parent(__u32 draft, __u64 task)
{
	struct task_report *report = draft_of(draft);
	struct task_struct *parent;
	struct pid *tgid = NULL;

	for (int i = 0; i < PARENT_TRIES && !tgid; i++) {
		parent = BPF_CORE_READ((struct task_struct *)task, real_parent);
		tgid = tgid_of(parent);
	}
	if (!report || !reader_id(tgid))
		return 0;
	report->task.ppid_start_time = BPF_CORE_READ(parent, group_leader, start_time);
	return (__u64)tgid;
}

/* With 0 for @nsproxy_address, they are unknown. */
__noinline int write_namespaces(__u32 draft, __u64 nsproxy_address)
{
	struct nsproxy *set = (struct nsproxy *)nsproxy_address;
	struct task_report *report = draft_of(draft);
	struct nsd_task *out;

	if (!report)
		return 0;
	out = &report->task;
	if (!set) {
		out->mnt_ns = out->net_ns = out->uts_ns = out->ipc_ns = 0;
		out->cgroup_ns = out->time_ns = out->monotonic_offset = 0;
		return 0;
	}
	out->mnt_ns = INUM(set, mnt_ns);
	out->net_ns = INUM(set, net_ns);
	out->uts_ns = INUM(set, uts_ns);
	out->ipc_ns = INUM(set, ipc_ns);
	out->cgroup_ns = INUM(set, cgroup_ns);
	out->time_ns = INUM(set, time_ns);
	if (bpf_core_field_exists(set->time_ns->offsets)) {
		struct time_namespace *time = BPF_CORE_READ(set, time_ns);

		out->monotonic_offset = BPF_CORE_READ(time, offsets.monotonic.tv_sec) * 1000000000 +
					BPF_CORE_READ(time, offsets.monotonic.tv_nsec);
	}
	return 0;
}

/* The levels have been written. */
__noinline int write_task(__u32 draft, __u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct cred *cred = BPF_CORE_READ(task, real_cred);
	struct task_report *report = draft_of(draft);
	unsigned int flags = BPF_CORE_READ(task, flags);
	const struct nsd_level *outermost;
	struct nsd_task *out;

	if (!report)
		return 0;
	out = &report->task;
	outermost = (const void *)report->data;
	out->header = (struct nsd_header){ NSD_TASK, sizeof(*out), sizeof(*out) + report->used,
					   report->event.header.timestamp };
	out->tid = outermost->vtid;
	out->pid = outermost->vpid;
	out->ppid = outermost->vppid;
	/* Every reader is in the initial user namespace. */
	out->uid = BPF_CORE_READ(cred, uid.val);
	out->user_ns = BPF_CORE_READ(cred, user_ns, ns.inum);
	copy_comm(out->name, task->comm);
	out->start_time = BPF_CORE_READ(task, start_time);
	out->start_boottime = BPF_CORE_READ(task, start_boottime);
	out->cgroup_id = cgroup_id(cgroup_of(task));
	out->flags = flags & PF_EXITING ? NSD_TASK_EXITING : 0;
	out->state = state_letter(task_address);
	out->type = flags & PF_KTHREAD ? NSD_TYPE_KERNEL : NSD_TYPE_USER;
	out->nr_levels = report->used / sizeof(*outermost);
	out->levels = (struct nsd_span){ sizeof(*out), report->used };
	return 0;
}

/*
 * Fills in the task of a report that has just begun, but for the namespaces of its nsproxy. The
 * pointers that a reaped task loses are read once, so that a record has all of its levels or none.
 */
__noinline int take_snapshot(__u32 draft, __u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct pid *pid = BPF_CORE_READ(task, thread_pid), *tgid = tgid_of(task);
	struct task_report *report = draft_of(draft);
	__u64 parent, deepest;
	int whole = true;

	if (!report || !tgid || !reader_id(pid))
		return SNAPSHOT_NONE;
	__builtin_memset(&report->task, 0, sizeof(report->task));
	report->task.pid_start_time = BPF_CORE_READ(task, group_leader, start_time);
	parent = write_parent(draft, task_address);
	deepest = BPF_CORE_READ(pid, level) - globals.level;
	for (__u64 index = 0; index < NSD_MAX_LEVELS && index <= deepest; index++)
		whole &= add_level(draft, index, (__u64)pid, (__u64)tgid, parent);
	write_task(draft, task_address);
	return whole ? SNAPSHOT_WHOLE : SNAPSHOT_PART;
}

/* Begins an event about @task, or gives NULL. @nsproxy is one that cannot be freed meanwhile. */
static __always_inline struct task_report *
begin_event(__u32 draft, __u16 id, struct task_struct *task, struct nsproxy *nsproxy)
{
	struct task_report *report = begin_report(draft, id);

	if (!report || take_snapshot(draft, (__u64)task) == SNAPSHOT_NONE)
		return NULL;
	write_namespaces(draft, (__u64)nsproxy);
	return report;
}

#endif
