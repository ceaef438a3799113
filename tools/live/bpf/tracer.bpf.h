/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel's side of tracer.h: the reader's scope, and drafting and sending reports.
 *
 * The verifier goes through a function that is not static only once, however often it is called,
 * which keeps loading quick. Linux 5.10 allows such a function only numbers as its arguments, so it
 * gets addresses as numbers, and a draft by its index.
 */
#ifndef NSDUMP_LIVE_BPF_TRACER_BPF_H
#define NSDUMP_LIVE_BPF_TRACER_BPF_H

#include "live/bpf/report.bpf.h"
#include "live/bpf/types.bpf.h"

#define WAKE_INTERVAL 20000000 /* in nanoseconds */
#define WAKE_FRACTION 8 /* of the ring */
#define ID_TREE_HEIGHT 6
#define FILE_NAME_SIZE 264 /* more than NAME_MAX, which a cgroup's name may pass */

/* When a report wakes the reader. */
enum report_urgency {
	WAKE_WHEN_FULL, /* once the ring has a backlog */
	WAKE_SOON, /* also if it was not woken lately: its own beat fetches the last reports */
	WAKE_NOW,
};

volatile struct tracer_globals globals;

/* The reader sizes these two. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, __u32);
	__type(value, struct task_report);
} drafts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} reports SEC(".maps");

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct upid *number_at(struct pid *pid, __u64 level)
{
	return (struct upid *)((char *)&pid->numbers + level * bpf_core_type_size(struct upid));
}

/* The number of a struct pid, which may be NULL, in the namespace @ns at @level; or 0. */
__noinline int id_in(__u64 pid_address, __u64 level, __u64 ns)
{
	struct pid *pid = (struct pid *)pid_address;
	struct upid *number = number_at(pid, level);

	if (!pid || BPF_CORE_READ(pid, level) < level || (__u64)BPF_CORE_READ(number, ns) != ns)
		return 0;
	return BPF_CORE_READ(number, nr);
}

/* 0 if it is out of the reader's sight. */
static __always_inline int reader_id(struct pid *pid)
{
	return id_in((__u64)pid, globals.level, globals.ns);
}

static __always_inline struct pid *tgid_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]);
}

static __always_inline bool is_tree_node(__u64 entry)
{
	return (entry & 3) == 2 && entry > 4096;
}

/* The kernel's find_pid_ns(), which no helper offers. A namespace's pids are in a radix tree. */
__noinline __u64 find_pid(__u64 ns, __u64 id)
{
	__u64 entry = (__u64)BPF_CORE_READ((struct pid_namespace *)ns, idr.idr_rt.xa_head);
	__u64 width = bpf_core_field_size(struct xa_node, slots) / sizeof(void *);

	for (int i = 0; i < ID_TREE_HEIGHT && is_tree_node(entry); i++) {
		struct xa_node *node = (struct xa_node *)(entry - 2);
		__u64 shift = BPF_CORE_READ(node, shift) & 63, index = id >> shift;

		if (index >= width)
			return 0;
		entry = (__u64)pointer_at(&node->slots, index);
		id -= index << shift;
	}
	return id || entry & 3 ? 0 : entry;
}

static __always_inline struct task_struct *holder_of(struct pid *pid)
{
	void *link = pid ? BPF_CORE_READ(pid, tasks[0].first) : NULL;

	return link ? task_of(link, pid_links) : NULL;
}

static __always_inline struct task_struct *init_of(struct pid_namespace *ns)
{
	return holder_of((struct pid *)find_pid((__u64)ns, 1));
}

/* The reader runs these two itself. */
SEC("raw_tp")
int find_scope(void *context)
{
	struct task_struct *reader = current_task(), *init;
	struct pid *pid = BPF_CORE_READ(reader, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	struct upid *own = number_at(pid, level), *outermost = number_at(pid, 0);
	struct pid_namespace *ns = BPF_CORE_READ(own, ns);

	globals.ns = (__u64)ns;
	globals.level = level;
	globals.process = (__u64)BPF_CORE_READ(reader, signal);
	globals.ns_inum = BPF_CORE_READ(ns, ns.inum);
	init = init_of(ns);
	globals.ns_start_time = BPF_CORE_READ(init, start_time);
	/* The parent of the machine's pid 1 is the first idle task. */
	init = init_of(BPF_CORE_READ(outermost, ns));
	globals.kernel_nsproxy = (__u64)BPF_CORE_READ(init, real_parent, nsproxy);
	return !init;
}

/* No helper reads the scheduler's clock, but a run queue has its last reading. */
SEC("raw_tp")
int read_local_clock(void *context)
{
	struct task_struct *reader = current_task();

	if (bpf_core_field_exists(reader->se.cfs_rq))
		globals.local_time = BPF_CORE_READ(reader, se.cfs_rq, rq, clock);
	return 0;
}

static __always_inline struct task_report *draft_of(__u32 draft)
{
	return bpf_map_lookup_elem(&drafts, &draft);
}

/* The time comes first, or a report could name a parent that was gone by then. */
static __always_inline struct task_report *begin_report(__u32 draft, __u16 id)
{
	struct task_report *report = draft_of(draft);

	if (!report)
		return NULL;
	__builtin_memset(report, 0, offsetof(struct task_report, task));
	report->event.header.id = id;
	report->event.header.timestamp = bpf_ktime_get_ns();
	return report;
}

/* Where @size more bytes of data go, or NULL. */
static __always_inline char *room_for(struct task_report *report, __u64 size)
{
	__u64 used = report->used;

	/* The verifier must see the check on the very value that is added, and before the sum. */
	barrier_var(used);
	if (used > REPORT_DATA_MAX - size)
		return NULL;
	barrier_var(used);
	return report->data + used;
}

/* The data that was added since report->used was @start. */
static __always_inline struct nsd_span span_from(const struct task_report *report, __u64 start)
{
	return (struct nsd_span){ offsetof(struct task_report, data) + start,
				  report->used - start };
}

/* Adds a string of the kernel's, cut to @size with its NUL. */
static __always_inline struct nsd_span add_text(struct task_report *report, const char *text,
						__u32 size)
{
	char *room = room_for(report, size);
	long copied = room ? bpf_probe_read_kernel_str(room, size, text) : 0;
	__u64 start = report->used;

	if (copied > 0)
		report->used += copied;
	return span_from(report, start);
}

/* Adds one name of a path. False if it cannot add it whole, or if the data would reach @limit. */
__noinline int add_name(__u32 draft, __u64 name, __u64 limit)
{
	struct task_report *report = draft_of(draft);
	__u32 size = report ? add_text(report, (const char *)name, FILE_NAME_SIZE).size : 0;

	return size && size < FILE_NAME_SIZE && report->used < limit;
}

/* False if it is lost, which counts as @nr_events. */
__noinline int send_report(__u32 draft, __u32 nr_events, __u32 urgency)
{
	struct task_report *report = draft_of(draft);
	__u64 flags = BPF_RB_NO_WAKEUP, size;

	if (!report)
		return false;
	if (urgency == WAKE_NOW ||
	    (urgency == WAKE_SOON &&
	     report->event.header.timestamp - globals.woken_at > WAKE_INTERVAL) ||
	    bpf_ringbuf_query(&reports, BPF_RB_AVAIL_DATA) >
		    bpf_ringbuf_query(&reports, BPF_RB_RING_SIZE) / WAKE_FRACTION) {
		globals.woken_at = report->event.header.timestamp;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	report->lost = globals.lost;
	size = offsetof(struct task_report, data) + report->used;
	barrier_var(size);
	if (size <= sizeof(*report) && !bpf_ringbuf_output(&reports, report, size, flags))
		return true;
	__atomic_fetch_add(&globals.lost, nr_events, __ATOMIC_RELAXED);
	return false;
}

#endif
