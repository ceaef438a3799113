/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What top shows of an interval: its containers, their processes, functions and callers. */
#ifndef NSDUMP_CMD_NSDUMP_TOP_ROWS_H
#define NSDUMP_CMD_NSDUMP_TOP_ROWS_H

#include "cmd/nsdump/top/sheet.h"
#include "cmd/nsdump/top/window.h"

enum top_level {
	TOP_CONTAINERS,
	TOP_PROCESSES,
	TOP_FUNCTIONS,
	TOP_CALLERS,
};

enum top_ids {
	IDS_HOST_AND_OWN,
	IDS_EVERY_LEVEL,
	IDS_OWN,
	IDS_HOST,
	NR_TOP_IDS,
};

/* It names things by the keys of their rows, and so lasts from one interval to the next. */
struct top_view {
	enum top_level level;
	u64 container; /* whose processes; 0 for all */
	u64 process; /* whose functions */
	const char *function; /* whose callers */
};

/* Functions and callers need interval_name_frames() first. */
struct error *rows_make(struct top_sheet *sheet, const struct top_interval *interval,
			const struct top_view *view, enum top_ids ids);
/* The time, the use of the CPUs and the count of processes, in one line. */
void rows_add_summary(struct buf *buf, const struct top_interval *interval);
/* What was lost, if anything. */
void rows_add_losses(struct buf *buf, const struct top_interval *interval);

/* Between rows.c and functions.c. */
u64 rows_process_key(const struct task *leader);
/* The column that rows_put_amount() fills. */
struct sheet_column rows_amount_column(const struct top_interval *interval);
void rows_put_amount(struct top_sheet *sheet, struct sheet_row *row,
		     const struct top_interval *interval, u64 weight);
struct error *rows_make_functions(struct top_sheet *sheet, const struct top_interval *interval,
				  const struct top_view *view);

#endif
