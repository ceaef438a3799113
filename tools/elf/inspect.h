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
	INSPECT_TABLE, /* -> the block of a struct unwind_table */
	/*
	 * Addresses -> for each, frames from the innermost on, and then a NUL. A frame is four
	 * texts, each ended by a NUL: function, symbol, source file and line.
	 */
	INSPECT_NAME,
	INSPECT_NAME_WITHOUT_LINES,
	INSPECT_CODE, /* addresses -> a struct code_facts for each */
};

#define CODE_STARTS_THREAD 0x1 /* its function is the first of a thread */
#define CODE_IN_NO_FUNCTION 0x2 /* though the file's functions are known */

struct code_facts {
	u64 function; /* its start by the unwind table, where no symbol gives that; or 0 */
	u64 flags; /* CODE_* */
};

void inspect_serve(struct sandbox_request *request, struct buf *reply);

#endif
