/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Records about samples, and what it takes to name their frames. Ids are those of level 0.
 * Include <nsstatedump/records.h>, not this file.
 *
 * Address spaces. A process's map records come before the samples that fall in them. Those of the
 * processes that were already running follow the statedump. The birth of a process copies its
 * creator's mappings, and an exec drops them all. Unmapping has no record: the next mapping at an
 * address replaces the last.
 *
 * Files. Whatever is saved once and used by many has a file_id, unique in a stream and never 0. Its
 * file and file_data records come at any time, mostly after the samples that need them, so frames
 * are named when the stream has been read. An id that has no file record, because the stream was
 * cut or no sample touched the file, counts as NSD_MISS_UNFINISHED.
 */
#ifndef NSSTATEDUMP_RECORDS_PROFILE_H
#define NSSTATEDUMP_RECORDS_PROFILE_H

#define NSD_SAMPLE_NAMED 0x1 /* the chain holds the ids of frame records, not addresses */
#define NSD_SAMPLE_REGS_32 0x2 /* regs are those of a 32-bit task */
#define NSD_SAMPLE_CUT 0x4 /* the chain reached the kernel's limit, and lacks its outer frames */
#define NSD_SAMPLE_IN_GUEST 0x8 /* a virtual machine was running, whose frames are left out */
#define NSD_SAMPLE_PAUSED 0x10 /* no chain: it stands for time in which an idle CPU was throttled */
/*
 * The recorder unwound the user part of the chain. Each entry after its first is one past the
 * instruction that it stands for, also where a signal interrupted that.
 */
#define NSD_SAMPLE_UNWOUND 0x20
#define NSD_SAMPLE_TRUNCATED 0x40 /* unwinding did not reach the thread's first function */
#define NSD_SAMPLE_DEGRADED 0x80 /* it could not wait for a table, and has frame pointers */
#define NSD_SAMPLE_RUNTIME 0x100 /* the user part of the chain has entries with NSD_CHAIN_* */
/*
 * An enum nsd_wait, in samples of NSD_OFF_CPU alone. Their period is time off the CPU, in
 * nanoseconds, that ends at their timestamp. A long wait is told in several parts.
 */
#define NSD_SAMPLE_WAIT 0xe00
#define NSD_SAMPLE_WAIT_SHIFT 9
#define NSD_SAMPLE_RECORDER 0x4000 /* of one of the recorder's processes, without its user frames */
#define NSD_SAMPLE_RUNTIME_LOST 0x8000 /* its runtime's frames could not be read */

/* The entry is no address, but the id of a frame record: a function of a language's runtime. */
#define NSD_CHAIN_FRAME (1ULL << 63)
/* Apart from this bit, the entry is an address in the runtime's own code, which views fold away. */
#define NSD_CHAIN_INTERNAL (1ULL << 62)

#define NSD_FRAMES_KEPT 65536
#define NSD_FRAME_INLINED 0x1 /* into the next frame of the chain */
#define NSD_FRAME_INFERRED 0x2 /* the runtime describes only the code around the sampled address */

#define NSD_OFF_CPU "off-cpu" /* the name of that event */

enum nsd_wait {
	NSD_WAIT_NONE = 0,
	NSD_WAIT_LOCK = 1,
	NSD_WAIT_DISK = 2,
	NSD_WAIT_THROTTLED = 3, /* runnable, while its cgroup had used up its quota */
	NSD_WAIT_RUNNABLE = 4,
	NSD_WAIT_SLEEPING = 5,
	NSD_WAIT_IDLE = 6, /* sleeping, as a thread does that has no work */
};

enum nsd_language {
	NSD_LANGUAGE_NATIVE = 0,
	NSD_LANGUAGE_PYTHON = 1,
	NSD_LANGUAGE_JAVA = 2,
};

#define NSD_MAP_KERNEL 0x1 /* the kernel or a module: in every address space */
/*
 * No mapping (its length is 0): the process began an exec, which drops its mappings now. Its exec
 * record, which the module stamps after the first new mappings, then does not.
 */
#define NSD_MAP_EXEC 0x2
#define NSD_MAP_ID_BY_PATH 0x4 /* build_id was read from the path afterwards, as perf does */
/* It came unseen, at some earlier time. So samples in what it replaces may have been in it. */
#define NSD_MAP_LATE 0x8

/* What a file's data is. */
enum nsd_file_kind {
	NSD_FILE_ELF = 1, /* the symbol and unwind data of a mapped file, or of the vDSO */
	NSD_FILE_JIT_MAP = 2, /* the text of perf-PID.map; its last line may be incomplete */
	NSD_FILE_MOUNTINFO = 3, /* the text of /proc/PID/mountinfo */
	NSD_FILE_FLATPAK_INFO = 4, /* the text of /.flatpak-info */
	NSD_FILE_JITDUMP = 5, /* what names code in jit-PID.dump. It grows, as a JIT map does */
};

/* Why a file's data is not in the stream. */
enum nsd_miss {
	NSD_MISS_NONE = 0,
	NSD_MISS_GONE = 1, /* it could no longer be reached, or a JIT wrote no map */
	NSD_MISS_CHANGED = 2, /* rewritten since it was mapped: what is at its path is wrong too */
	NSD_MISS_DENIED = 3,
	NSD_MISS_NOT_REGULAR = 4,
	NSD_MISS_TOO_LARGE = 5,
	NSD_MISS_MALFORMED = 6, /* not ELF, or damaged */
	NSD_MISS_TIMEOUT = 7,
	NSD_MISS_UNFINISHED = 8, /* the recording ended first */
	NSD_MISS_OVERLOAD = 9, /* too many files were waiting */
	NSD_MISS_FAILED = 10, /* see its detail */
};

#define NSD_CGROUP_LAST 0x1 /* the container has ended */
#define NSD_CGROUP_MISSED 0x2 /* its cgroup went before its last reading: the rest is not known */
#define NSD_CGROUP_INHERITED 0x4 /* the limit and the throttling are those of a cgroup above it */
#define NSD_CGROUP_PART 0x8 /* cut from a longer reading, so its times are in proportion */

/* clang-format off */

/* What a sample's event number stands for. Comes before the first such sample. */
#define NSD_SAMPLE_EVENT_FIELDS(F) \
	F(U64, frequency)	/* in Hz; 0 when sampling by period */ \
	F(U64, period) \
	F(X64, regs_mask)	/* perf's sample_regs_user */ \
	F(U32, number) \
	F(U32, flags)		/* none yet */ \
	F(TEXT, name)

/* tid is 0 for an idle CPU or a task outside level 0, and -1 when it is not known. */
#define NSD_SAMPLE_FIELDS(F) \
	F(S32, tid) \
	F(S32, pid) \
	F(U64, period) \
	F(U16, cpu)		/* 0xffff if not known */ \
	F(U16, number)		/* of its sample event */ \
	F(U16, nr_kernel)	/* how many entries of the chain are the kernel's */ \
	F(U16, flags)		/* NSD_SAMPLE_* */ \
	F(WORDS, chain)		/* leaf first, without perf's context markers */ \
	F(WORDS, regs)		/* user registers, for unwinding later */ \
	F(BYTES, stack)		/* the top of the user stack, likewise */

/* An executable mapping. It replaces whatever it overlaps. A jitdump's has its id in jit_id. */
#define NSD_MAP_FIELDS(F) \
	F(S32, pid) \
	F(U32, flags)		/* NSD_MAP_* */ \
	F(X64, start) \
	F(X64, length) \
	F(X64, file_offset) \
	F(U64, file_id)		/* of its file record, which may come later; 0 if none will */ \
	F(U64, device) \
	F(U64, inode) \
	F(BYTES, build_id) \
	F(TEXT, path)		/* as the process sees it; //anon, [vdso] and the like if no file */ \
	F(U64, jit_id)		/* the JIT map for addresses that file_id does not name, or 0 */ \
	F(U64, mapped_at)	/* if not 0, it was mapped then, and is told now for a sample */ \
	F(S64, mapped_by)	/* if not 0, the pid that mapped it: `pid` has it through a fork */

/*
 * A frame that arrived with its name, as in perf script's text or from a language's runtime. It
 * comes before the samples that have it. A runtime's frame has an id that is NSD_CHAIN_FRAME and a
 * hash of its other fields. It may come again: the runtime frames of a sample are always among the
 * last NSD_FRAMES_KEPT of these records.
 */
#define NSD_FRAME_FIELDS(F) \
	F(U64, frame_id) \
	F(X64, address) \
	F(TEXT, function)	/* empty if not known */ \
	F(TEXT, path) \
	F(TEXT, source)		/* the source file, or empty */ \
	F(U32, line)		/* or 0 */ \
	F(U16, language)	/* enum nsd_language */ \
	F(U16, flags)		/* NSD_FRAME_* */

/*
 * The outcome for a file_id. It follows the data of all but a JIT map, which keeps growing. If it
 * comes again, the last one counts. A JIT map's data is good even if it ends with a miss. Its
 * mtime is that of the reading that gave the pieces since the last such record. That of a jitdump
 * is when it was last read to its end, or 0 if the stream lacks some of what was read by then.
 */
#define NSD_FILE_FIELDS(F) \
	F(U64, file_id) \
	F(U64, same_as)		/* a file whose outcome counts for this one too, or 0 */ \
	F(U64, data_size)	/* of all its pieces; with fewer, the data is not to be used */ \
	F(U64, size)		/* of the file itself; this and mtime are 0 if not known */ \
	F(S64, mtime)		/* when it was mapped, in nanoseconds since the epoch */ \
	F(U32, kind)		/* enum nsd_file_kind */ \
	F(U32, miss)		/* enum nsd_miss */ \
	F(BYTES, build_id)	/* may be known in spite of a miss */ \
	F(TEXT, path)		/* as the first process to use it saw it */ \
	F(TEXT, detail)		/* more about the miss; without one, a warning about the data */

/* A piece of a file's data. A file's pieces come in order, and without gaps. */
#define NSD_FILE_DATA_FIELDS(F) \
	F(U64, file_id) \
	F(U64, offset) \
	F(BYTES, data)

/*
 * A function of the kernel, a module or a BPF program. A stream with samples has those that its
 * samples touch, before or after them; one without has all. Where several cover an address, the
 * one with the latest `since` that is not after the sample counts.
 */
#define NSD_KERNEL_SYMBOL_FIELDS(F) \
	F(X64, start) \
	F(X64, length) \
	F(U64, since)		/* when it was loaded; 0 for before the stream */ \
	F(TEXT, name) \
	F(TEXT, module)		/* empty for the kernel itself */

/*
 * What it takes to find a process's files after the fact. It follows the process's task record or
 * exec, if the process could still be asked, and a birth copies it. Pid 0 is the recorder: the host.
 */
#define NSD_PROCESS_FIELDS(F) \
	F(S32, pid) \
	F(U32, mnt_ns) \
	F(U64, mountinfo_id)	/* a file_id, or 0; its mount points are relative to `root` */ \
	F(U64, flatpak_info_id)	/* a file_id, or 0 */ \
	F(TEXT, root)		/* the target of /proc/PID/root: / unless it used chroot */ \
	F(TEXT, cgroup)		/* its path in the v2 hierarchy, else in a v1 one */

/* Follows a process's task record or exec, if the process could still be asked. */
#define NSD_CMDLINE_FIELDS(F) \
	F(S32, pid) \
	F(U32, flags)		/* none yet */ \
	F(BYTES, args)		/* each followed by a NUL; a long list is cut anywhere */

/* In a restated dump: what the records of a process's birth and last exec told. */
#define NSD_EARLIER_EXEC_FIELDS(F) \
	F(U64, time)		/* of the exec; 0 if it has made none */ \
	F(U64, earlier_peak) \
	F(S32, pid) \
	F(U32, flags)		/* none yet */ \
	F(TEXT, filename)

/* In a journal's segment, in place of file_data: the file's data so far is the start of an object. */
#define NSD_FILE_STORED_FIELDS(F) \
	F(U64, file_id) \
	F(X64, object) \
	F(U64, size)

/*
 * What the counters of a container's cgroup gained from `since` to `until`. They have the kernel's
 * names and units. A container is watched from its first such record until NSD_CGROUP_LAST or a
 * gap. In that time, what no record covers had no change, up to the last cgroup_round. In a journal
 * a small change waits for the next record. The last readings of a stream end after its last record.
 */
#define NSD_CGROUP_STAT_FIELDS(F) \
	F(U64, since) \
	F(U64, until) \
	F(X64, id_hash)		/* XXH64 of the container's id, with seed 0; 0 if it has none */ \
	F(U64, ns_start_time)	/* with ns_inum, the PID namespace of a container without an id */ \
	F(U32, ns_inum) \
	F(U32, flags)		/* NSD_CGROUP_* */ \
	F(U32, known)		/* a bit for each counter that it has, from usage_usec on */ \
	F(U32, period_usec) \
	F(U64, quota_usec)	/* of the limit that throttled most, else the tightest; or 0 */ \
	F(U64, usage_usec) \
	F(U64, throttled_usec) \
	F(U64, cpu_some_usec)	/* these six are the totals of the pressure files */ \
	F(U64, cpu_full_usec) \
	F(U64, memory_some_usec) \
	F(U64, memory_full_usec) \
	F(U64, io_some_usec) \
	F(U64, io_full_usec) \
	F(U64, nr_periods) \
	F(U64, nr_throttled) \
	F(U64, memory_low)	/* these five are from memory.events */ \
	F(U64, memory_high) \
	F(U64, memory_max) \
	F(U64, memory_oom) \
	F(U64, memory_oom_kill)

/* Every watched container has been read at `until` or later. The round before was at `since`. */
#define NSD_CGROUP_ROUND_FIELDS(F) \
	F(U64, since) \
	F(U64, until) \
	F(U64, period)		/* the time that is meant to lie between rounds */

/* Ids 48 to 95. */
#define NSD_PROFILE_RECORDS(R) \
	R(48, SAMPLE_EVENT, sample_event, NSD_SAMPLE_EVENT_FIELDS) \
	R(49, SAMPLE, sample, NSD_SAMPLE_FIELDS) \
	R(50, MAP, map, NSD_MAP_FIELDS) \
	R(51, FRAME, frame, NSD_FRAME_FIELDS) \
	R(52, FILE, file, NSD_FILE_FIELDS) \
	R(53, FILE_DATA, file_data, NSD_FILE_DATA_FIELDS) \
	R(54, KERNEL_SYMBOL, kernel_symbol, NSD_KERNEL_SYMBOL_FIELDS) \
	R(55, PROCESS, process, NSD_PROCESS_FIELDS) \
	R(56, CMDLINE, cmdline, NSD_CMDLINE_FIELDS) \
	R(57, EARLIER_EXEC, earlier_exec, NSD_EARLIER_EXEC_FIELDS) \
	R(58, FILE_STORED, file_stored, NSD_FILE_STORED_FIELDS) \
	R(65, CGROUP_STAT, cgroup_stat, NSD_CGROUP_STAT_FIELDS) \
	R(66, CGROUP_ROUND, cgroup_round, NSD_CGROUP_ROUND_FIELDS)

/* clang-format on */

#endif
