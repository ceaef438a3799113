/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_STACKS_MAPPING_H
#define NSDUMP_STACKS_MAPPING_H

#include "elf/binary.h"

/* Of one process: those of its JITs, and those that it has by fork. The oldest makes room. */
#define JITDUMPS_MAX 4

/*
 * An executable mapping. It is the start of a block from malloc(), in which its user may keep more,
 * and is freed with its last reference.
 */
struct mapping {
	size_t users;
	struct placement place;
	u64 file_id, jit_id; /* as in NSD_MAP */
	u64 device, inode; /* as perf gives them, not as stat() does */
	const char *path;
	bool anonymous;
};

static inline void mapping_put(struct mapping *mapping)
{
	if (!--mapping->users)
		free(mapping);
}

/* Huge-page loaders swap a @program's text for a copy. A library's range may be free for a JIT. */
static inline bool placement_is_copy_of(const struct placement *program, u64 start, u64 length)
{
	return start >= program->start && start + length <= program->start + program->length;
}

/* Whether perf's or /proc's name for a mapping stands for memory that is no file's. */
bool path_is_anonymous(const char *path);
/* Whether it is a file in memory or without a name, which may hold a program or a JIT's code. */
bool path_may_hold_jit_code(const char *path);

static inline bool mapping_may_hold_jit_code(const struct mapping *mapping)
{
	return mapping->anonymous || path_may_hold_jit_code(mapping->path);
}

/* Whether it is jit-PID.dump, which a JIT maps only to show where that is. */
bool path_is_jitdump(const char *path);
/* Whether it is glibc's libc or musl, by its name. */
bool path_is_c_library(const char *path);

#endif
