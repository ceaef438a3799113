/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The map that a JIT writes for profilers: lines of "START SIZE name", in hexadecimal. It has no
 * times, though a JIT reuses addresses. So entries are dated by the piece in which they were saved.
 */
#ifndef NSDUMP_SYMBOLS_JIT_MAP_H
#define NSDUMP_SYMBOLS_JIT_MAP_H

#include "base/buf.h"
#include "base/error.h"
#include "symbols/ranges.h"

#define JIT_MAP_MAX_SIZE (1 << 30)

/* All zeros is an empty one. */
struct jit_map {
	struct ranges ranges; /* the value is an offset in `text` */
	char *text;
	u64 bad_lines;
};

/* Once for a map. Skips malformed lines, and a last line that is not ended. */
struct error *jit_map_parse(struct jit_map *map, const char *text, size_t size);

/*
 * The name at @address at a moment when the first @written bytes were written, and none from
 * @unwritten on. NULL if there is none, or, with *@ambiguous set, if it depends on those between.
 */
const char *jit_map_find(const struct jit_map *map, u64 address, u64 written, u64 unwritten,
			 bool *ambiguous);

void jit_map_deinit(struct jit_map *map);

#endif
