/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a journal is being written, what it covers and what it costs, without reading it all. */
#ifndef NSDUMP_CMD_COMMON_JOURNAL_SUMMARY_H
#define NSDUMP_CMD_COMMON_JOURNAL_SUMMARY_H

#include "journal/catalog.h"

struct journal_summary {
	struct catalog catalog;
	struct model *outline; /* see catalog_outline(). It has the suspends too */
	struct model *origin; /* has the start record of the last segment that can be read */
	u64 recorded; /* the time that it covers, less its gaps */
	size_t nr_gaps;
	u64 segment_bytes, symbol_bytes;
	u64 bytes_per_day; /* of segments; 0 while too little is recorded to tell */

	/* Of the recorder with its descendants. All 0 unless it runs, and we can see it. */
	s32 recorder_pid;
	double cores; /* on average since its start */
	double cpu_percent; /* that, of all CPUs */
	u64 memory;
};

/* @summary starts as all zeros. Deinit it on failure too. */
struct error *journal_summary_read(struct journal_summary *summary, const char *path);
void journal_summary_deinit(struct journal_summary *summary);

/* "12.0 KiB", "3.4 MiB" or "1.2 GiB". */
void bytes_add_text(struct buf *buf, u64 bytes);

#endif
