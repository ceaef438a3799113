/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Records about tasks and PID namespaces. Include <nsstatedump/records.h>, not this file.
 *
 * Level 0 is the reader's own PID namespace, and tid, pid and ppid are the ids there. An id is 0
 * where the task has none, and an inode number 0 where it is not known.
 */
#ifndef NSSTATEDUMP_RECORDS_TASK_H
#define NSSTATEDUMP_RECORDS_TASK_H

#define NSD_MAX_LEVELS 33
#define NSD_UID_UNKNOWN 0xffffffffU

/*
 * A task's cgroup is the one in the v2 hierarchy. But if that is the root, and the task is below the
 * root of a v1 hierarchy with the pids controller, it is the one there, and its id has this bit.
 */
#define NSD_CGROUP_V1 (1ULL << 47)

/* LTTng's numbers. */
enum nsd_task_type {
	NSD_TYPE_USER = 0,
	NSD_TYPE_KERNEL = 1,
};

#define NSD_TASK_EXITING 0x1 /* on its way out: its exit event may be in the past */
#define NSD_TASK_NO_START 0x2 /* the start times are not known */
#define NSD_TASK_NO_INNER 0x4 /* only level 0 is known; the task may have more */
#define NSD_TASK_COARSE_START 0x8 /* the start times are rounded down to a clock tick */
#define NSD_TASK_REDACTED 0x10 /* it is outside --ns, so only its name and ids are told */

#define NSD_EXIT_GROUP_DEAD 0x1 /* every thread of the process is exiting; said once */
/*
 * A task that SIGKILL ended has one of these, or neither if its source cannot tell. They go by the
 * OOM killer's mark. It also marks a process that was dying already when it needed memory, and does
 * not mark one that it kills for sharing its victim's memory, such as a child of vfork().
 */
#define NSD_EXIT_OOM 0x2
#define NSD_EXIT_NOT_OOM 0x4

#define NSD_MOVE_PROCESS 0x1 /* every thread of its process that is not exiting moved too */

#define NSD_HOLD_NEW_FILE 0x1 /* this record took the hold on file_id */
#define NSD_HOLD_NEW_ROOT 0x2 /* this record took the hold on root_id */
#define NSD_HOLD_OWN_ROOT 0x4 /* the root is the reader's own, so root_id is 0 */
#define NSD_HOLD_REFUSED 0x8 /* an id is 0 because too much is held already */
#define NSD_HOLD_CUT 0x10 /* a path is too long or deep and is empty, or argv is cut short */
#define NSD_HOLD_AT_EXIT 0x100 /* no new mapping: the process is ending; see NSD_HOLD_NARROW */
/* mremap() put it there, and perf has no record of it. With inode 0, it is of no regular file. */
#define NSD_HOLD_MOVED 0x20

enum nsd_dump_reason {
	NSD_DUMP_ASKED = 0,
	NSD_DUMP_HEAL = 1, /* events were lost */
	NSD_DUMP_RESTATED = 2, /* from what the recording knew, not from the kernel */
};

/* clang-format off */

/* One level record. A PID namespace is (ns_inum, ns_start_time). */
#define NSD_LEVEL_FIELDS(F) \
	F(U64, ns_start_time)	/* of the namespace's pid 1; 0 if not known */ \
	F(S32, vtid) \
	F(S32, vpid) \
	F(S32, vppid) \
	F(U32, level) \
	F(U32, ns_inum) \
	F(U32, parent_ns_inum)	/* 0 at level 0 */

/*
 * A task, followed by its level records, so that they travel together or not at all.
 * A task is (tid, start_time), its process (pid, pid_start_time), and its parent process
 * (ppid, ppid_start_time).
 */
#define NSD_TASK_FIELDS(F) \
	F(S32, tid) \
	F(S32, pid) \
	F(S32, ppid) \
	F(U32, uid)		/* real, in the reader's user namespace */ \
	F(COMM, name) \
	F(U64, start_time) \
	F(U64, start_boottime) \
	F(U64, pid_start_time) \
	F(U64, ppid_start_time) \
	F(U64, cgroup_id)	/* see NSD_CGROUP_V1 */ \
	F(S64, monotonic_offset) /* what its time namespace adds to CLOCK_MONOTONIC */ \
	F(U32, pid_ns)		/* its own: that of its last level */ \
	F(U32, mnt_ns) \
	F(U32, net_ns) \
	F(U32, uts_ns) \
	F(U32, ipc_ns) \
	F(U32, user_ns) \
	F(U32, cgroup_ns) \
	F(U32, time_ns) \
	F(U32, flags)		/* NSD_TASK_* */ \
	F(U8, state)		/* the letter in /proc/PID/stat; 0 if not known */ \
	F(U8, type)		/* enum nsd_task_type */ \
	F(U16, nr_levels) \
	F(LEVELS, levels)

/* Between these two, a task record for every task that lives throughout. */
#define NSD_DUMP_START_FIELDS(F) \
	F(U32, dump_id) \
	F(U32, reason)		/* enum nsd_dump_reason */

#define NSD_DUMP_END_FIELDS(F) \
	F(U32, dump_id) \
	F(U32, nr_tasks)

/*
 * Lifecycle events. seq counts from 1 and includes the events that were lost; it is 0 in events
 * that came from neither the module nor BPF.
 */
#define NSD_FORK_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task)		/* the new one */ \
	F(S32, creator_tid) \
	F(S32, creator_pid) \
	F(COMM, creator_name) \
	F(U32, creator_ns)	/* its PID namespace */ \
	F(U32, flags)		/* none yet */

#define NSD_EXEC_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task) \
	F(TEXT, filename) \
	F(S32, old_tid)		/* of the thread that called exec; 0 if not known */ \
	F(U32, flags)		/* none yet */ \
	F(TEXT, hostname)	/* these two tell its container after it has gone; may be empty */ \
	F(TEXT, cgroup)		/* from the root of its hierarchy */ \
	F(U64, earlier_peak)	/* peak_memory so far, which may be that of its creator */

#define NSD_RENAME_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task)		/* under its new name */ \
	F(COMM, old_name)

/*
 * exit_code is known if seq is not 0 and the task is not redacted. One exit of a process has
 * NSD_EXIT_GROUP_DEAD, with cpu_time and peak_memory, which are 0 if not known. The exits of threads
 * that end together with it may follow, and may have those values too: then the largest count, and
 * NSD_EXIT_OOM counts if any has it.
 * peak_memory is the last program's own only if it is above the earlier_peak of its exec.
 */
#define NSD_EXIT_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task) \
	F(S32, exit_code)	/* as wait() reports it */ \
	F(S32, prio)		/* as LTTng reports it: the kernel's, less 100 */ \
	F(U32, flags)		/* NSD_EXIT_* */ \
	F(U32, reserved) \
	F(TEXT, hostname)	/* as for an exec, but only for pid 1 of a namespace below level 0 */ \
	F(TEXT, cgroup) \
	F(U64, cpu_time)	/* of all its process's threads so far, in nanoseconds */ \
	F(U64, peak_memory)	/* the most that its process had resident, in bytes */

/*
 * A task was put into a cgroup of the v2 hierarchy, or of the v1 hierarchy with the pids controller.
 * To be born into a cgroup is no move.
 */
#define NSD_CGROUP_MOVE_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task)		/* after the move */ \
	F(TEXT, cgroup)		/* where to, from the root of the hierarchy; may be empty */ \
	F(U64, target_id)	/* that cgroup's id */ \
	F(U32, hierarchy)	/* as in /proc/PID/cgroup, where v2 is 0 */ \
	F(U32, flags)		/* NSD_MOVE_* */

/* Comes just before the birth of the namespace's pid 1. */
#define NSD_PID_NS_FIELDS(F) \
	F(U64, seq) \
	F(U64, ns_start_time) \
	F(U32, ns_inum) \
	F(U32, parent_ns_inum) \
	F(U32, level) \
	F(S32, init_tid)

/* The answer to a question about one task, such as who adopted it. Empty task: it is gone. */
#define NSD_REFRESH_FIELDS(F) \
	F(TASK, task) \
	F(S32, tid) \
	F(U32, flags)		/* none yet */

/*
 * A new executable mapping of a regular file; see NSD_IOC_HOLD. It is stamped just before perf's
 * record of the same mapping, or just after it on a kernel without function tracing.
 * device and inode are those of the file underneath any overlay.
 * The times are nanoseconds since the epoch. Note that unlinking a file changes its ctime.
 */
#define NSD_MAPPED_FIELDS(F) \
	F(U64, seq) \
	F(S32, tid) \
	F(S32, pid) \
	F(X64, start) \
	F(X64, length) \
	F(X64, file_offset) \
	F(U64, file_id)		/* the same for the same unchanged file; 0 if refused */ \
	F(U64, root_id)		/* the process's root directory; 0 if not held */ \
	F(U64, device)		/* as stat() encodes it */ \
	F(U64, inode) \
	F(U64, file_size) \
	F(S64, mtime) \
	F(S64, ctime) \
	F(U32, nlink) \
	F(U32, flags)		/* NSD_HOLD_* */ \
	F(TEXT, path)		/* as the process sees it, and as perf reports it */

/* What /proc would tell of a process just after its exec, and so after its first mappings. */
#define NSD_PROGRAM_FIELDS(F) \
	F(U64, seq) \
	F(TASK, task) \
	F(U64, root_id) \
	F(BYTES, argv)		/* as in /proc/PID/cmdline, up to 4096 bytes */ \
	F(TEXT, hostname) \
	F(TEXT, cgroup)		/* from the root of its hierarchy */ \
	F(U32, flags)		/* NSD_HOLD_* */ \
	F(U32, reserved) \
	F(U64, root_device)	/* with root_inode, tells one root directory from another */ \
	F(U64, root_inode) \
	F(TEXT, root_path)	/* within its file system, for processes 1 and 2 of an inner namespace */

/* Ids 16 to 47. */
/* 27 is NSD_STACK_PIECE, in abi.h. */
#define NSD_TASK_RECORDS(R) \
	R(16, DUMP_START, dump_start, NSD_DUMP_START_FIELDS) \
	R(17, TASK, task, NSD_TASK_FIELDS) \
	R(18, DUMP_END, dump_end, NSD_DUMP_END_FIELDS) \
	R(19, FORK, fork, NSD_FORK_FIELDS) \
	R(20, EXEC, exec, NSD_EXEC_FIELDS) \
	R(21, RENAME, rename, NSD_RENAME_FIELDS) \
	R(22, EXIT, exit, NSD_EXIT_FIELDS) \
	R(23, PID_NS, pid_ns, NSD_PID_NS_FIELDS) \
	R(24, REFRESH, refresh, NSD_REFRESH_FIELDS) \
	R(25, MAPPED, mapped, NSD_MAPPED_FIELDS) \
	R(26, PROGRAM, program, NSD_PROGRAM_FIELDS) \
	R(28, CGROUP_MOVE, cgroup_move, NSD_CGROUP_MOVE_FIELDS)

/* clang-format on */

#endif
