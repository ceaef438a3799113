/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines and inlined frames from DWARF. For use inside the sandbox. */
#ifndef NSDUMP_ELF_SOURCE_LINES_H
#define NSDUMP_ELF_SOURCE_LINES_H

#include <elfutils/libdw.h>

#include "elf/inspect.h"

/* The text belongs to libdw. Any of it may be NULL. */
struct source_frame {
	const char *symbol;
	const char *directory; /* what `file` is relative to */
	const char *file;
	u32 line;
};

struct lines;

/* NULL when memory runs out. */
struct lines *lines_create(Dwarf *dwarf);
void lines_destroy(struct lines *lines);

/* Fills up to MAX_INLINE_DEPTH frames, outermost first, and returns how many. */
size_t lines_find(struct lines *lines, u64 address, struct source_frame *frames);

#endif
