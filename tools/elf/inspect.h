/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is asked about a slim ELF in the sandbox, and how it is answered. See binary.h. */
#ifndef NSDUMP_ELF_INSPECT_H
#define NSDUMP_ELF_INSPECT_H

#include "elf/sandbox.h"

#define MAX_INLINE_DEPTH 64

/* The argument of each is the file's number, which must be small. */
enum inspect_op {
	INSPECT_LOAD, /* the file -> a struct segment for each executable one */
	INSPECT_DROP,
	INSPECT_RULE, /* an address -> a struct unwind_rule */
	/*
	 * Addresses -> for each, frames from the innermost on, and then a NUL. A frame is four
	 * texts, each ended by a NUL: function, symbol, source file and line.
	 */
	INSPECT_NAME,
	INSPECT_NAME_WITHOUT_LINES,
};

struct segment {
	u64 address;
	u64 offset;
	u64 file_size; /* 0 in some debug files, whose offsets then mean nothing */
	u64 memory_size;
};

void inspect_serve(struct sandbox_request *request, struct buf *reply);

#endif
