/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Records about the stream itself. Include <nsstatedump/records.h>, not this file. */
#ifndef NSSTATEDUMP_RECORDS_STREAM_H
#define NSSTATEDUMP_RECORDS_STREAM_H

enum nsd_source {
	NSD_SOURCE_UNKNOWN = 0,
	NSD_SOURCE_MODULE = 1,
	NSD_SOURCE_PROCFS = 2,
	NSD_SOURCE_PERF_DATA = 3,
	NSD_SOURCE_PERF_SCRIPT = 4,
	NSD_SOURCE_LTTNG = 5,
	NSD_SOURCE_BPF = 6,
};

/* Only an imported file can be on a clock other than the monotonic one. */
enum nsd_clock {
	NSD_CLOCK_MONOTONIC = 0,
	NSD_CLOCK_LOCAL = 1, /* the scheduler's clock, perf's default */
	NSD_CLOCK_BOOTTIME = 2,
	NSD_CLOCK_REALTIME = 3,
	NSD_CLOCK_UNKNOWN = 4,
};

#define NSD_STREAM_FOLLOW 0x1 /* births and exits are recorded */
#define NSD_STREAM_SCOPED 0x2 /* level 0 is not the initial PID namespace */
#define NSD_STREAM_HAS_REALTIME 0x4 /* realtime_offset is known */
#define NSD_STREAM_HAS_BOOTTIME 0x8 /* boottime_offset is known */
#define NSD_STREAM_HAS_LOCAL 0x10 /* local_offset is known */
#define NSD_STREAM_BY_ROOT 0x100 /* root made it, so advice need not suggest that */

enum nsd_loss {
	NSD_LOST_EVENTS = 1, /* lifecycle events */
	NSD_LOST_SAMPLES = 2,
	NSD_LOST_MAPPINGS = 3,
	NSD_LOST_BYTES = 4, /* a damaged part of a file */
	NSD_LOST_STACKS = 5, /* only in a session of NSD_IOC_STACKS */
};

/* clang-format off */

/* Add an offset to a timestamp to get the time on that clock. */
#define NSD_CLOCKS_FIELDS(F) \
	F(S64, realtime_offset) \
	F(S64, boottime_offset) \
	F(S64, local_offset)

/* Always the first record. Text that is not known is empty. */
#define NSD_STREAM_START_FIELDS(F) \
	F(S64, realtime_offset) \
	F(S64, boottime_offset) \
	F(S64, local_offset) \
	F(U32, source)		/* enum nsd_source */ \
	F(U32, clock)		/* enum nsd_clock */ \
	F(U32, flags)		/* NSD_STREAM_* */ \
	F(U32, ns_inum)		/* the PID namespace at level 0: the reader's own */ \
	F(TEXT, boot_id) \
	F(TEXT, arch)		/* as uname -m prints it */ \
	F(TEXT, kernel_release) \
	F(TEXT, hostname) \
	F(TEXT, producer) \
	F(S64, recorder_pid)	/* of nsdump record at level 0, or 0 */

/* Always the last record. A stream without it was cut short. */
#define NSD_STREAM_END_FIELDS(F)

#define NSD_LOST_FIELDS(F) \
	F(U64, count)		/* 0 if it is not known */ \
	F(U64, since)		/* the loss lies between this time and the timestamp */ \
	F(U32, kind)		/* enum nsd_loss */ \
	F(S32, cpu)		/* or -1 */

/* A warning for whoever reads the stream: what it lacks, and the cure. */
#define NSD_NOTE_FIELDS(F) \
	F(TEXT, text)

/*
 * Names a container. It holds the tasks of the cgroup or, when cgroup_id is 0, those of the PID
 * namespace. It may come after their records, and again when more is known.
 */
#define NSD_CONTAINER_FIELDS(F) \
	F(U64, cgroup_id) \
	F(U64, ns_start_time) \
	F(U32, ns_inum) \
	F(U32, flags)		/* none yet */ \
	F(TEXT, runtime)	/* empty when only a host name is known */ \
	F(TEXT, id) \
	F(TEXT, name) \
	F(TEXT, image)		/* as its runtime names it; empty if not known */

/*
 * Nothing is known from `since` until now: only a journal, and what is cut from it, has this. No
 * earlier mapping counts any more. A statedump follows, unless damage made the gap. If boot_time is
 * later than that of the last such record, or than 0, the machine has booted again, and from then
 * on the stream's times are that boot's plus boot_time.
 */
#define NSD_RESUME_FIELDS(F) \
	F(U64, since) \
	F(U64, boot_time) \
	NSD_CLOCKS_FIELDS(F) \
	F(S64, recorder_pid) \
	F(TEXT, boot_id)

/* Ids 1 to 15. */
#define NSD_STREAM_RECORDS(R) \
	R(1, STREAM_START, stream_start, NSD_STREAM_START_FIELDS) \
	R(2, STREAM_END, stream_end, NSD_STREAM_END_FIELDS) \
	R(3, CLOCKS, clocks, NSD_CLOCKS_FIELDS) \
	R(4, LOST, lost, NSD_LOST_FIELDS) \
	R(5, NOTE, note, NSD_NOTE_FIELDS) \
	R(6, CONTAINER, container, NSD_CONTAINER_FIELDS) \
	R(7, RESUME, resume, NSD_RESUME_FIELDS)

/* clang-format on */

#endif
