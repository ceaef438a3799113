/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf does not tell of code that mremap() moves. Where the module does not either, a sampled
 * process's mappings are compared with /proc/PID/maps from time to time.
 */
#ifndef NSDUMP_RECORD_MOVES_H
#define NSDUMP_RECORD_MOVES_H

#include "base/vec.h"
#include "record/files.h"

struct spaces;
struct space;

/* A range in which readers of the stream take a file to be mapped. */
struct told {
	u64 start, end;
	u64 base; /* the address that the file's first byte would have */
	u64 inode;
	u64 name; /* a hash */
	u64 file_id;
};

/* Of one process running one program. All zeros is a new one. */
struct moves {
	VEC(struct told) told;
	struct reading *reading; /* or NULL */
	u64 first_read, next_read;
	bool sampled; /* since the last reading */
};

/* Takes each mapping that is written. These two give false when memory runs out. */
bool moves_add(struct moves *moves, const struct mapping *mapping, u64 file_id);
bool moves_inherit(struct moves *moves, const struct moves *creator);
void moves_clear(struct moves *moves);

/* Writes what the last reading found, and starts the next when it is due. */
void moves_poll(struct spaces *spaces, struct space *space);

#endif
