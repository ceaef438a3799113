/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * jit-PID.dump, the binary log in which a JIT tells when it put which function where. Linux has the
 * format in tools/perf/Documentation/jitdump-specification.txt. A *reduced* jitdump has only the
 * loads, without their machine code, and the moves, in our own byte order.
 */
#ifndef NSDUMP_SYMBOLS_JITDUMP_FILE_H
#define NSDUMP_SYMBOLS_JITDUMP_FILE_H

#include <nsstatedump/records.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "base/slice.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_ARCH_TIMESTAMP 0x1 /* its times are a hardware counter's, not CLOCK_MONOTONIC */
#define JITDUMP_MAX_NAME 16384 /* a longer one is cut */

struct jitdump_header {
	u32 magic, version, size, machine, unused, pid;
	u64 time; /* on any clock, and in any unit */
	u64 flags;
};

enum jitdump_id {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	/*
	 * Ours. Each reading that found more ends with one: the first if the writer had more. Its time
	 * is when that was last known not to be so, since the epoch; or 0.
	 */
	JITDUMP_UNFLUSHED = 0x6e730000,
	JITDUMP_FLUSHED = 0x6e730001,
};

struct jitdump_record {
	u32 id, size;
	u64 time;
	/* Of a load or a move. */
	u32 pid, tid;
	u64 start, length, index;
	u64 old_start; /* of a move */
	struct slice name; /* of a load */
};

enum jitdump_step {
	JITDUMP_TAKEN,
	JITDUMP_SHORT, /* the bytes end too soon */
	JITDUMP_BAD,
};

/* Sets the byte order of @bytes too. */
enum jitdump_step jitdump_take_header(struct cursor *bytes, struct jitdump_header *header);
/* The record that @bytes begin with. They need to reach only to the end of a load's name. */
enum jitdump_step jitdump_peek_record(struct cursor bytes, struct jitdump_record *record);

/* How far a file was read. All zeros is its start. */
struct jitdump_progress {
	u64 offset; /* of the next record, which is past `size` if the last one lacks its code */
	u64 size;
	u64 identity; /* a hash of the header */
	u64 reduced; /* bytes that all the readings gave */
	u64 last_time, last_index; /* of the last record, and the highest of any load */
	u64 written; /* the size that the file has once the buffer that was last read is flushed */
	u64 complete_at; /* that buffer's time */
	u64 stream; /* for whoever reads buffers: where the writer has its own, or 0 */
	u32 searches; /* likewise */
	u32 pid; /* in the header */
	bool unflushed;
};

/* What the writer had in its memory, to follow the file's first `file_size` bytes. */
struct jitdump_buffer {
	struct slice bytes;
	u64 file_size;
	u64 time; /* since the epoch */
};

/*
 * Appends to @out what has come since @progress, reduced, and advances that. With a miss it sets
 * *@detail, and what it appended is still good. @buffer may be NULL. Its records come again once they
 * are in the file.
 */
enum nsd_miss jitdump_reduce(int fd, const struct jitdump_buffer *buffer,
			     struct jitdump_progress *progress, struct buf *out,
			     const char **detail);

#endif
