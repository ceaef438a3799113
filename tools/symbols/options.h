/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where to look for what a capture does not hold. All zeros is the default. */
#ifndef NSDUMP_SYMBOLS_OPTIONS_H
#define NSDUMP_SYMBOLS_OPTIONS_H

#include "base/vec.h"

struct symbol_options {
	struct string_list binaries; /* directories whose files are indexed by build id */
	const char *symfs; /* stands for the root of every process */
	const char *buildid_dir; /* perf's cache; NULL is $PERF_BUILDID_DIR or ~/.debug */
	const char *kallsyms;
	s64 input_written; /* in nanoseconds since the epoch; 0 for a pipe */
	bool debuginfod;
	bool verified_only; /* use no file that was found by its path alone */
	bool no_demangle;
	bool no_inline;
	bool internals; /* show a runtime's own native frames among those of its language */
};

#endif
