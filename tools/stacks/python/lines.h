/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables in which code objects keep their lines. Their bytes are untrusted. */
#ifndef NSDUMP_STACKS_PYTHON_LINES_H
#define NSDUMP_STACKS_PYTHON_LINES_H

#include "base/slice.h"

struct python_lines {
	struct slice table; /* co_lnotab in 3.9, and then co_linetable */
	bool is_cut;
	s32 first_line;
	u32 minor; /* of the version 3.x */
};

/* The line of the instruction that is @position bytes into the code, or 0 if it has none. */
u32 python_line_at(const struct python_lines *lines, s32 position);

#endif
