/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The map that a JIT writes for profilers: lines of "START SIZE name", in hexadecimal. It has no
 * times, though a JIT reuses addresses. So entries are dated by the piece in which they were saved.
 */
#ifndef NSDUMP_SYMBOLS_JIT_MAP_H
#define NSDUMP_SYMBOLS_JIT_MAP_H

#include "base/buf.h"
#include "base/error.h"
#include "base/ranges.h"

#define JIT_MAP_MAX_SIZE (1 << 30)
/* With both of these a JVM frees no code. */
#define JAVA_KEEP_METHODS "-XX:-MethodFlushing"
#define JAVA_KEEP_CLASSES "-XX:-ClassUnloading"

/* All zeros is an empty one. */
struct jit_map {
	struct ranges ranges; /* the value is an offset in `text` */
	char *text;
	u64 bad_lines;
	bool is_snapshot; /* one, or several in a row */
};

/* Once for a map. Skips malformed lines, and a last line that is not ended. */
struct error *jit_map_parse(struct jit_map *map, const char *text, size_t size);

/* Whether a map that begins so is a JVM's: no log, but a list of the code that it had at one time. */
bool jit_map_is_snapshot(const char *text, size_t size);

/* Where a sample stands among a map's lines. All four are offsets in the text. */
struct jit_moment {
	u64 first, last; /* lines outside these are about another program or process */
	u64 written, unwritten; /* all before the one were written, and none from the other on */
	bool code_stays; /* the JIT never frees code */
};

/* The name at @address. NULL if there is none, or, with *@ambiguous set, if it is in doubt. */
const char *jit_map_find(const struct jit_map *map, u64 address, const struct jit_moment *moment,
			 bool *ambiguous);

void jit_map_deinit(struct jit_map *map);

#endif
