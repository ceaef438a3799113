/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects the call chain of a sample of perf script, and gives each distinct frame a record. */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_FRAMES_H
#define NSDUMP_IMPORT_PERF_SCRIPT_FRAMES_H

#include "base/buf.h"
#include "base/intern.h"
#include "base/slice.h"

#define SCRIPT_MAX_FRAMES 65535

/* The frames that a line stands for have ids in a row. */
struct frame_range {
	u64 first_id;
	u32 count;
	bool in_kernel;
};

/* Set `out`, and zero the rest. Running out of memory sets its `failed`. */
struct script_frames {
	struct buf *out;
	struct intern lines;
	VEC(struct frame_range) ranges; /* by the number of the line */
	u64 last_id;
	VEC(u64) chain; /* the caller empties it */
	size_t nr_kernel;
	bool has_user_names;
};

/* Adds the frames of a line to the chain. False if that would pass SCRIPT_MAX_FRAMES. */
bool script_frames_add(struct script_frames *frames, struct slice line, u64 time);
void script_frames_deinit(struct script_frames *frames);

#endif
