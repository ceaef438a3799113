/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of perf script. A sample opens with a heading, in which every field is optional:
 *
 *	NAME PID/TID [CPU] FLAGS TIME: PERIOD EVENT: ADDRESS SYMBOL+OFFSET (FILE)
 *
 * The last three make a frame. With call chains, frames follow on lines of their own instead.
 */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_SAMPLE_LINE_H
#define NSDUMP_IMPORT_PERF_SCRIPT_SAMPLE_LINE_H

#include "base/slice.h"

struct script_heading {
	struct slice name;
	struct slice event;
	struct slice rest; /* with the spaces before it */
	u64 time;
	u64 period; /* 0 if it is not given */
	s32 pid, tid, cpu; /* -1 if they are not given */
	bool has_id;
	bool is_latency; /* the layout of -L, in which the other fields cannot be trusted */
};

enum script_line {
	SCRIPT_OTHER,
	SCRIPT_HEADING,
	SCRIPT_BARE_HEADING, /* has neither a time nor an event: any words would pass for one */
	SCRIPT_FRAME,
};

/* @line is not blank, and has no ending. Fills @heading for either kind of heading. */
enum script_line script_classify(struct slice line, struct script_heading *heading);

/* The frame at the end of a heading, or an empty slice. */
struct slice script_inline_frame(const struct script_heading *heading);

#endif
