/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a file with CPython in it tells: its version, and where to look in a process. */
#ifndef NSDUMP_STACKS_PYTHON_BUILD_H
#define NSDUMP_STACKS_PYTHON_BUILD_H

#include "base/util.h"
#include "stacks/python/walker.bpf.h"

#define PYTHON_OLDEST 9
#define PYTHON_NEWEST 14

struct elf_file;

/* Why a build's frames cannot be read. */
enum python_obstacle {
	PYTHON_READABLE,
	PYTHON_TOO_OLD,
	PYTHON_TOO_NEW,
	PYTHON_PRERELEASE,
	PYTHON_FREE_THREADED,
	PYTHON_DEBUG,
	PYTHON_MODIFIED,
};

/* The runtime's facts. The addresses are the file's own. */
struct python_build {
	struct python_interpreter interpreter;
	u64 file_size;
	/* _PyEval_EvalFrameDefault, and the part of it that the compiler set aside as rarely run. */
	struct python_range {
		u64 start, size;
	} loop[2];
	u32 minor; /* of the version 3.x; 0 if it is too old to tell */
	u32 obstacle; /* enum python_obstacle */
};

/* For the sandbox. False if the file does not hold CPython. @build starts as all zeros. */
bool python_build_read(const struct elf_file *file, struct python_build *build);
/* NULL for a version that is not known. */
const struct python_layout *python_layout_of(unsigned int minor);

#endif
