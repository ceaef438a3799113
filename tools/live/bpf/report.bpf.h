/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the BPF programs of this folder share with their reader. */
#ifndef NSDUMP_LIVE_BPF_REPORT_BPF_H
#define NSDUMP_LIVE_BPF_REPORT_BPF_H

#include <nsstatedump/abi.h>

#define REPORT_DATA_MAX 8192

union report_event {
	struct nsd_header header;
	struct nsd_fork fork;
	struct nsd_exec exec;
	struct nsd_rename rename;
	struct nsd_exit exit;
	struct nsd_cgroup_move move;
	struct nsd_mapped mapped;
	struct nsd_program program;
	struct nsd_stack_piece piece;
};

/*
 * An event on its way through the ring, which carries only the data that is in use. The header has
 * only the id and the time. The spans are of this struct, and are not padded. A path is a list of
 * names, innermost first, each with a NUL; the path "/" has an offset but no size.
 */
struct task_report {
	__u64 lost; /* events before this one, in all */
	__u64 used; /* of the data */
	__u64 nr_threads; /* at the end of a process: those that are not yet reaped */
	struct nsd_span place; /* of a mapped file: its path in its own file system */
	union report_event event;
	struct nsd_task task; /* a whole record, with the levels that begin the data */
	char data[REPORT_DATA_MAX];
};

struct tracer_globals {
	/* The reader's PID namespace, and the namespaces of kernel threads. */
	__u64 ns, kernel_nsproxy;
	__u64 ns_start_time;
	__u32 ns_inum, level;
	/* The reader's struct signal_struct and root directory, which are only ever compared. */
	__u64 process, root_mount, root_dentry;

	__u64 local_time; /* from read_local_clock() */
	__u64 lost;
	__u64 woken_at;

	/* The reader sets these. */
	__s64 local_offset;
	__u64 tick, page_size;
};

enum query_result {
	QUERY_DONE, /* the ring has a report, unless there is no such task */
	QUERY_AGAIN, /* an exec from a second thread is giving the id to another task */
};

/* Each program has a draft of its own on each CPU, since another may preempt it. */
enum lifecycle_draft {
	DRAFT_FORK,
	DRAFT_EXEC,
	DRAFT_RENAME,
	DRAFT_EXIT,
	DRAFT_MOVE,
	LIFECYCLE_DRAFTS,
};

enum mapped_draft {
	DRAFT_MAPPED,
	DRAFT_PROGRAM,
	MAPPED_DRAFTS,
};

#endif
