/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of perf script that are not samples: those of --header and of --show-*-events. */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_HEADER_H
#define NSDUMP_IMPORT_PERF_SCRIPT_HEADER_H

#include "import/perf_script/sample_line.h"
#include "import/perf_tasks.h"

/* Starts as all zeros but for the clock, which starts as NSD_CLOCK_UNKNOWN. */
struct script_header {
	struct perf_host host;
	enum nsd_clock clock;
};

/* Takes what it can from a line that starts with "#". */
void script_header_add(struct script_header *header, struct slice line);

/* Takes what it can from the text of a line from "PERF_RECORD_" on. */
void script_add_sideband(struct tasks *tasks, struct slice text, u64 time);

#endif
