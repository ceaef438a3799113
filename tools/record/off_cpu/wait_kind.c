// SPDX-License-Identifier: GPL-2.0-or-later
/* What a sleep was for, from the task's state and its system call. */
#include <fcntl.h>
#include <sys/syscall.h>

#include <linux/futex.h>

#include "record/off_cpu/wait_samples.h"

/* A thread that nothing has woken for so long is taken to have no work. */
#define IDLE_AFTER (10 * NSEC_PER_SEC)
/* A futex so near the stack pointer is the waiter's own: musl's condition variables have one. */
#define OWN_FRAMES 256
#define CONTENDED 2 /* the value of a mutex that has waiters, in glibc and others */

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

/* clang-format off */
static const long file_calls[] = {
	SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev,
	SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_splice, SYS_copy_file_range, SYS_fsync,
	SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_msync, SYS_openat, SYS_unlinkat, SYS_mkdirat,
	SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_statx, SYS_getdents64, SYS_fallocate,
	SYS_ftruncate, SYS_truncate, SYS_sendfile, NO_SYSTEM_CALL,
#if defined(__x86_64__) || defined(__aarch64__)
	SYS_newfstatat, SYS_renameat, SYS_sync_file_range,
#endif
#ifdef __x86_64__
	SYS_open, SYS_creat, SYS_unlink, SYS_mkdir, SYS_rmdir, SYS_rename, SYS_stat, SYS_lstat,
#endif
};

/* Those in which a thread waits for work to come, or for another to finish. */
static const long idle_calls[] = {
	SYS_epoll_pwait, SYS_accept4, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_wait4, SYS_waitid,
	SYS_pselect6, SYS_io_uring_enter,
#ifdef SYS_epoll_pwait2
	SYS_epoll_pwait2,
#endif
#ifdef SYS_accept
	SYS_accept,
#endif
#ifdef __x86_64__
	SYS_epoll_wait, SYS_pause, SYS_select,
#endif
};
/* clang-format on */

static bool is_among(long number, const long *numbers, size_t count)
{
	while (count--)
		if (numbers[count] == number)
			return true;
	return false;
}

/*
 * Condition variables, semaphores and joins wait on futexes too. The locks that cannot be told from
 * those by their arguments are known later, by their functions' names.
 */
static enum nsd_wait classify_futex(const struct system_call *call)
{
	u32 command = (u32)call->args[1] & (u32)FUTEX_CMD_MASK, value = (u32)call->args[2];
	bool has_waiters = value == CONTENDED || (value & FUTEX_WAITERS && value != UINT32_MAX);

	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return NSD_WAIT_LOCK;
	if (command == FUTEX_WAIT && has_waiters &&
	    (value != CONTENDED || call->args[0] - call->sp >= OWN_FRAMES))
		return NSD_WAIT_LOCK;
	return NSD_WAIT_IDLE;
}

static bool is_poll(long number)
{
#ifdef SYS_poll
	if (number == SYS_poll)
		return true;
#endif
	return number == SYS_ppoll;
}

static enum nsd_wait classify_call(const struct system_call *call)
{
	u32 second = (u32)call->args[1];

	if (call->number == SYS_futex)
		return classify_futex(call);
	if (call->number == SYS_flock ||
	    (call->number == SYS_fcntl && (second == F_SETLKW || second == F_OFD_SETLKW)))
		return NSD_WAIT_LOCK;
	/* On one descriptor, it is how a client waits for its reply with a timeout. */
	if (is_poll(call->number))
		return second > 1 ? NSD_WAIT_IDLE : NSD_WAIT_SLEEPING;
	return is_among(call->number, idle_calls, ARRAY_SIZE(idle_calls)) ? NSD_WAIT_IDLE :
									    NSD_WAIT_SLEEPING;
}

enum nsd_wait wait_classify(const struct wait_report *report, const struct system_call *call)
{
	enum nsd_wait kind;

	if (report->flags & WAIT_FOR_KERNEL_LOCK)
		return NSD_WAIT_LOCK;
	if (report->flags & WAIT_FOR_IO)
		return NSD_WAIT_DISK;
	/* A journal's commit, a network file system and a frozen one are no iowait. */
	if (report->flags & WAIT_UNINTERRUPTIBLE)
		return call && is_among(call->number, file_calls, ARRAY_SIZE(file_calls)) ?
			       NSD_WAIT_DISK :
			       NSD_WAIT_SLEEPING;
	kind = call ? classify_call(call) : NSD_WAIT_IDLE;
	if (kind == NSD_WAIT_SLEEPING &&
	    (!report->began || report->time - report->began > IDLE_AFTER))
		return NSD_WAIT_IDLE;
	return kind;
}
