/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/nsstatedump. docs/device.md has an example.
 *
 * Sessions. Each open() is a session with a relay buffer of its own, and carries one kind of
 * stream, chosen by its first NSD_IOC_DUMP, NSD_IOC_FOLLOW, NSD_IOC_HOLD or NSD_IOC_STACKS. Open
 * the device once for each kind, so that no stream can starve another. Closing a session stops it.
 *
 * Access. open() needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace (EPERM), and
 * fails with EUSERS beyond NSD_SESSIONS_MAX. The session's level 0 is the opener's PID namespace,
 * and it sees no task outside. A descriptor grants nothing: every read(), poll() and ioctl() needs
 * the same capability again, from a caller in that same PID namespace (EPERM).
 *
 * read() gives the records of records.h, back to back and in time order. With room for
 * NSD_READ_MIN bytes it gives only whole records. With less it gives a part of a record when the
 * whole does not fit, down to one byte, and the next read() goes on from there. After EFAULT, what
 * was not delivered is still there.
 *
 * Arguments. Every struct starts with its size. Zero the struct, then set size to sizeof: zero
 * always asks for the default. Structs only grow. A module takes fields that the caller lacks as
 * zero, and refuses non-zero fields that it does not know (E2BIG), as it does unknown flags
 * (EINVAL) and unknown requests (ENOTTY). Where it writes the struct back, size says how many
 * bytes it filled. The layouts are the same for 32-bit callers.
 */
#ifndef NSSTATEDUMP_ABI_H
#define NSSTATEDUMP_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <nsstatedump/records.h>

#define NSD_DEVICE_NAME "nsstatedump"
#define NSD_DEVICE_PATH "/dev/" NSD_DEVICE_NAME

/* Changes only when a program written for the previous version would go wrong. */
#define NSD_ABI_VERSION 1

#define NSD_SESSIONS_MAX 64
#define NSD_READ_MIN 8192 /* no record of the module's is larger */

/*
 * A buffer_size is in bytes, and is rounded up to a power of two. Outside these bounds it is
 * EINVAL, and ENOBUFS when all sessions together would pass NSD_BUFFER_TOTAL_MAX.
 */
#define NSD_BUFFER_MIN (16U << 10)
#define NSD_BUFFER_MAX (64U << 20)
#define NSD_BUFFER_TOTAL_MAX (512U << 20)
#define NSD_DUMP_BUFFER_DEFAULT (32U << 10)
#define NSD_FOLLOW_BUFFER_DEFAULT (4U << 20)
#define NSD_HOLD_BUFFER_DEFAULT (1U << 20)

#define NSD_LATENCY_MS_MAX 10000

/* The numbers carry no size, so that they stay the same as the structs grow. */
#define NSD_IOC(nr) _IO(0xe7, nr)

/*
 * NSD_IOC_INFO: what the module is, and what this session sees. It works in every version.
 * If NSD_ABI_VERSION is above abi_version, the cure is a newer module; if it is below abi_oldest,
 * newer tools.
 */
#define NSD_IOC_INFO NSD_IOC(0)

#define NSD_INFO_SCOPED 0x1 /* level 0 is not the initial PID namespace */
#define NSD_INFO_CAN_FOLLOW 0x2 /* this kernel has what NSD_IOC_FOLLOW needs */
#define NSD_INFO_CAN_HOLD 0x4 /* this kernel has what NSD_IOC_HOLD needs, and it is switched on */

struct nsd_info {
	__u32 size;
	__u32 flags; /* out: NSD_INFO_* */
	__u32 abi_version; /* out: the newest that the module speaks */
	__u32 abi_oldest; /* out: the oldest */
	char version[32]; /* out: the module's release, such as "0.1.0" */
	__u32 ns_inum; /* out: the PID namespace at level 0 */
	__u32 reserved;
	__u64 ns_start_time; /* out: of its pid 1 */
	/* out: nanoseconds on four clocks, read together. No time namespace shifts them. */
	__u64 monotonic; /* the clock of every timestamp */
	__u64 boottime;
	__u64 realtime;
	__u64 local; /* the scheduler's clock, perf's default */
};

/* NSD_IOC_NOW: the time on the clock of the timestamps, and nothing else. */
#define NSD_IOC_NOW NSD_IOC(1)

struct nsd_now {
	__u32 size;
	__u32 reserved;
	__u64 monotonic; /* out */
};

/*
 * NSD_IOC_DUMP: start a dump. read() then gives NSD_DUMP_START, stamped during this call, an
 * NSD_TASK for each task in order of tid, NSD_DUMP_END, and then 0. read() drives the walk, so it
 * never blocks and nothing is lost. A read() on a new session starts a dump with the defaults.
 *
 * Ask again for another dump; dump_id counts from 1. EBUSY: the last one was not read to its
 * NSD_DUMP_END, or the session is of another kind.
 */
#define NSD_IOC_DUMP NSD_IOC(2)

struct nsd_dump_args {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 buffer_size; /* only the session's first dump sets it */
	__u32 reason; /* enum nsd_dump_reason, for NSD_DUMP_START */
};

/*
 * NSD_IOC_FOLLOW: record NSD_PID_NS, NSD_FORK, NSD_EXEC, NSD_RENAME, NSD_CGROUP_MOVE and NSD_EXIT
 * from now on. Start a dump in another session after this returns, and every task is in the dump,
 * in the events, or in both. An exec's change of name comes as NSD_EXEC alone.
 *
 * Loss. Events that do not fit are counted in an NSD_LOST, which takes their place in the stream,
 * even if no event follows. So at each event, delivered + lost equals seq.
 *
 * Waiting. poll() and a blocking read() wake latency_ms after the first unread event, or when a
 * sub-buffer (an eighth of the buffer at most, or NSD_READ_MIN) fills, and not for each event.
 * read() itself always gives all that has been recorded, without delay.
 *
 * Horizon. Every event before a delivered record's timestamp has been delivered or counted. For a
 * later bound, take T from NSD_IOC_NOW and then read(), with O_NONBLOCK, until EAGAIN: no record
 * stamped before T is still to come.
 *
 * EBUSY: the session already has a kind. EOPNOTSUPP: the kernel has no tracepoints.
 */
#define NSD_IOC_FOLLOW NSD_IOC(3)

#define NSD_FOLLOW_LATENCY_MS_DEFAULT 20

struct nsd_follow_args {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 buffer_size;
	__u32 latency_ms;
};

/*
 * NSD_IOC_QUERY: write one NSD_REFRESH about a task to the caller's buffer, and return its size.
 * Works in any session and leaves its stream alone. The record is stamped before the task is
 * looked at. EMSGSIZE: it does not fit; NSD_READ_MIN bytes are always enough.
 *
 * A process's NSD_EXIT comes before its children are adopted: if the answer still names the dead
 * parent, ask again later.
 */
#define NSD_IOC_QUERY NSD_IOC(4)

struct nsd_query_args {
	__u32 size;
	__u32 flags; /* none yet */
	__s32 tid; /* at level 0 */
	__u32 buffer_size;
	__u64 buffer; /* a pointer */
};

/*
 * NSD_IOC_SYMBOL: write a struct nsd_symbol about the kernel function that covers an address. Works
 * in any session and leaves its stream alone. Data, the padding between functions and unused
 * addresses have no function, except that arm64 names data as if it were one. Of several names for
 * one function, the kernel chooses.
 *
 * EPERM: the caller lacks CAP_SYSLOG in the initial user namespace, or kernel.kptr_restrict hides
 * addresses from it. EOPNOTSUPP: the kernel has no CONFIG_KALLSYMS, or is neither for x86-64 nor,
 * from Linux 5.13 on, for arm64.
 */
#define NSD_IOC_SYMBOL NSD_IOC(10)

struct nsd_symbol_args {
	__u32 size;
	__u32 flags; /* none yet */
	__u64 address;
	__u64 symbol; /* a pointer */
};

struct nsd_symbol {
	__u64 start;
	__u64 length; /* 0 if there is no function, and then the text is empty */
	__u64 module_changes; /* grows when a module comes or goes, which outdates earlier answers */
	char name[512];
	char module[64]; /* empty for the kernel itself, and "bpf" for a BPF program */
};

/* NSD_IOC_STATS: this session's counters. All are outputs. */
#define NSD_IOC_STATS NSD_IOC(5)

struct nsd_stats {
	__u32 size;
	__u32 buffer_size; /* 0 until the session has a kind */
	__u64 dumped_tasks; /* in all dumps */
	__u64 rcu_sections; /* that the dumps took */
	__u64 rcu_max_tasks; /* the most pids visited in one */
	__u64 rcu_max_ns; /* the longest, with any time spent preempted */
	__u64 events; /* the latest seq */
	__u64 lost_events;
	__u64 holds; /* at this moment */
	__u64 holds_taken;
	__u64 holds_refused; /* max_holds was reached */
	__u64 holds_expired; /* timed out before they were ever opened */
	__u64 missed_mappings; /* or stacks: the kernel skipped the probe, so these have no seq */
};

/*
 * NSD_IOC_HOLD: record an NSD_MAPPED for each new executable mapping of a regular file, and an
 * NSD_PROGRAM for each exec, and keep what they name within reach after its process, its container
 * and its image are gone. Loss (of kind NSD_LOST_MAPPINGS), waiting and the horizon are as for
 * NSD_IOC_FOLLOW, except that a new hold wakes the reader at once.
 *
 * A hold is named by a file_id or a root_id, which is never 0 and never reused in the session.
 * The record that takes a hold says so (NSD_HOLD_NEW_FILE, NSD_HOLD_NEW_ROOT). A hold ends at
 * NSD_IOC_RELEASE, after timeout_ms, or with the session. It keeps a mount busy and deleted blocks
 * in use, so release it soon.
 *
 * A file is held once: later mappings of the same unchanged file repeat its file_id, even after
 * the release. It gets a new id and a new hold if its hold timed out before it was opened, or if
 * the module has forgotten it among many others. Holding does not freeze the bytes: after
 * copying, compare fstat() with the record.
 *
 * A root is a process's root directory together with its mount namespace, so that the mounts
 * below it stay in place. Its root_id repeats only while the hold lasts. The root that the caller
 * of this request has is never held (NSD_HOLD_OWN_ROOT).
 *
 * NSD_HOLD_NARROW is for a reader that is left on. Such a session holds no root and no mount
 * namespace, so a file that the reader already has pins nothing, and none of its requests, nor its
 * close(), waits for a file system: references are dropped in the background. Instead:
 *
 * - Without NSD_HOLD_OWN_ROOT, a file's hold includes the mounts in which its debug file can be.
 * - As a process ends, its mappings are reported again, with NSD_HOLD_AT_EXIT and no path, if it is
 *   in another mount namespace than the reader or the file is deleted. That is a last chance at
 *   files that were mapped before the session. Such a hold's id is not repeated before its release.
 * - If that process has anonymous or deleted code, and a root other than the reader's, one more
 *   such record has no file, and a root_id that holds the mount that its /tmp is on.
 *
 * The kernel keeps a mount together with those that a user namespace has locked to it.
 *
 * This request, and all later use of the session, needs CAP_SYS_ADMIN (EPERM). EBUSY: the session
 * already has a kind. EOPNOTSUPP: see NSD_INFO_CAN_HOLD.
 */
#define NSD_IOC_HOLD NSD_IOC(6)

#define NSD_HOLD_NO_ROOTS 0x1 /* hold files only */
#define NSD_HOLD_NO_PROGRAMS 0x2 /* leave out NSD_PROGRAM */
/* Record an NSD_MAPPED also for code that mremap() moves or grows, or fail with EOPNOTSUPP. */
#define NSD_HOLD_MOVES 0x4
#define NSD_HOLD_NARROW 0x8 /* not with NSD_HOLD_NO_ROOTS */
/* Leave out NSD_MAPPED, and probe no mapping. With NSD_HOLD_NO_ROOTS, and no other flag. */
#define NSD_HOLD_NO_FILES 0x10

#define NSD_HOLDS_DEFAULT 1024
#define NSD_HOLDS_MAX 8192
#define NSD_HOLD_TIMEOUT_MS_MAX 5000 /* and the default */

struct nsd_hold_args {
	__u32 size;
	__u32 flags; /* NSD_HOLD_NO_*, NSD_HOLD_MOVES, NSD_HOLD_NARROW */
	__u32 buffer_size;
	__u32 latency_ms;
	__u32 max_holds; /* files and roots together */
	__u32 timeout_ms;
};

/*
 * NSD_IOC_STACKS: record the part of a deep user stack that perf's copy leaves out. It applies to
 * each sample of a cpu-clock or task-clock event with PERF_SAMPLE_STACK_USER that the calling
 * process has opened, or opens later, if the task has more stack in use than the event gets.
 * The event's period must be at least NSD_STACKS_PERIOD_MIN, and the thread that opened it alive.
 * It should ask for at most 32 KiB, as perf may shorten a larger copy, which leaves a gap. A tick
 * that the event excludes has pieces too, which belong to no sample.
 * A stack ends where the program's arguments begin, or at the thread pointer of a C library, if
 * that is within 8 MiB. The ends of an alternate signal stack, and of Go's stacks, are known too.
 * Any other stack is not recorded.
 *
 * A task on an alternate signal stack or on Go's system stack has suspended another stack. However
 * shallow they are, the copy then goes on with that one, and ends with a struct nsd_stack_trailer.
 *
 * A sample's pieces come in order, among those of other CPUs. They begin where perf's copy or the
 * running stack ends, or at 0 if a page that is not in memory cut perf's copy shorter. Such pages
 * read as NSD_STACK_FILL.
 *
 * Loss (of kind NSD_LOST_STACKS), waiting and the horizon are as for NSD_IOC_FOLLOW. No piece of a
 * sample follows one that was lost, so the count is one of samples.
 *
 * This request, and all later use of the session, needs CAP_SYS_ADMIN (EPERM). EBUSY: the session
 * already has a kind. EOPNOTSUPP: the kernel lacks the probe.
 */
#define NSD_IOC_STACKS NSD_IOC(11)

#define NSD_STACKS_BUFFER_DEFAULT (8U << 20)
#define NSD_STACKS_PERIOD_MIN 100000 /* in ns; the copy is made with interrupts off */
#define NSD_STACK_MAX (64U << 10)
#define NSD_STACK_FILL 0xfe /* a word of these is neither an address nor the end of a chain */

struct nsd_stacks_args {
	__u32 size;
	__u32 flags; /* none yet */
	__u32 buffer_size;
	__u32 latency_ms;
};

#define NSD_STACK_TRAILER_MAGIC 0xfe4e5344fe535457ULL
/* In its place: a goroutine runs a callback, and the suspended stack is that of the C caller. */
#define NSD_STACK_CALLBACK_MAGIC 0xfe4e5344fe434257ULL

/* The bytes before it are those of the suspended stack. */
struct nsd_stack_trailer {
	__u64 sp;
	__u64 size;
	__u64 magic;
};

/* A record id. It is not in records.h, because no capture may have this record. */
#define NSD_STACK_PIECE 27

/* The bytes follow the fixed fields, and fill the record. */
struct nsd_stack_piece {
	struct nsd_header header;
	__u64 seq;
	__u64 since; /* perf took the sample between this time and the header's */
	__u64 sp; /* the user stack pointer */
	__s32 tid;
	__u32 cpu;
	__u32 offset; /* of these bytes in the copy, which begins at sp */
	__u32 stack_size; /* where the sample's last piece ends; at most NSD_STACK_MAX */
};

/*
 * NSD_IOC_OPEN: return a new O_PATH | O_CLOEXEC descriptor for a hold, which outlives the hold.
 * The file system is not asked, so it cannot stall this call. To read a file, open /proc/self/fd/N.
 * Resolve paths under a root with openat2() and RESOLVE_IN_ROOT.
 *
 * Once a mount namespace is gone, its mounts are no longer attached to one another. To use a root
 * after its hold, keep its NSD_OPEN_MOUNT_NS descriptor too, which also serves for setns().
 *
 * ENOENT: the hold has ended, or has no such part. EINVAL: the session is of another kind, or
 * NSD_OPEN_MOUNT_NS was asked of a file. EOPNOTSUPP: NSD_OPEN_MOUNT_NS on a kernel that does not
 * allow it (5.10).
 *
 * NSD_IOC_RELEASE: end a hold. NSD_IOC_RENEW: start its timeout again. ENOENT: it had ended.
 */
#define NSD_IOC_OPEN NSD_IOC(7)
#define NSD_IOC_RELEASE NSD_IOC(8)
#define NSD_IOC_RENEW NSD_IOC(9)

/* The mounts that a hold of a narrow session can have. It lacks those that others of them hide. */
enum nsd_mount {
	NSD_MOUNT_ROOT,
	NSD_MOUNT_TMP,
	NSD_MOUNT_USR,
	NSD_MOUNT_USR_LIB,
	NSD_MOUNT_USR_LIB_DEBUG,
	NSD_MOUNT_APP_LIB_DEBUG,
	NSD_MOUNTS,
};

/* clang-format off */
#define NSD_MOUNT_POINTS { "/", "/tmp", "/usr", "/usr/lib", "/usr/lib/debug", "/app/lib/debug" }
/* clang-format on */

/* NSD_IOC_OPEN takes one of these, to open something else than the file or the root directory. */
#define NSD_OPEN_MOUNT_NS 0x1 /* a root's mount namespace */
#define NSD_OPEN_USER_NS 0x100 /* the user namespace that owns the file system, unless initial */
#define NSD_OPEN_PARENT 0x200 /* the file's directory, if it is on the same mount */
#define NSD_OPEN_MOUNT(mount) (0x400 + (mount)) /* an enum nsd_mount */

/*
 * The reader does not have the file, so hold it again at its next mapping. This takes effect also
 * if the hold had ended, for a reader that has let go of its copy.
 */
#define NSD_RELEASE_FORGET 0x1

struct nsd_held_args {
	__u32 size;
	__u32 flags; /* NSD_OPEN_* or NSD_RELEASE_* */
	__u64 id; /* a file_id or a root_id */
};

#endif
