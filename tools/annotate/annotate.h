/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to each row of an application's own output the task that its id stood for. */
#ifndef NSDUMP_ANNOTATE_ANNOTATE_H
#define NSDUMP_ANNOTATE_ANNOTATE_H

#include <signal.h>

#include "base/input.h"
#include "base/output.h"
#include "capture/source.h"

enum row_format {
	FORMAT_AUTO,
	FORMAT_TABLE, /* CSV or TSV */
	FORMAT_JSON,
	FORMAT_LOG,
};

enum row_clock {
	ROW_CLOCK_AUTO,
	ROW_CLOCK_MONOTONIC, /* as the task's time namespace sees it */
	ROW_CLOCK_HOST, /* CLOCK_MONOTONIC outside any time namespace */
	ROW_CLOCK_EPOCH,
};

enum row_field {
	FIELD_OF_ID,
	FIELD_OF_TIME,
	FIELD_OF_NS,
	ROW_FIELDS,
};

enum row_status {
	ROW_OK,
	ROW_PRESUMED, /* joined, but the capture does not cover its time */
	ROW_NO_ID, /* the task has none in the namespace asked for */
	ROW_UNKNOWN,
	ROW_AMBIGUOUS,
	ROW_BAD_ID,
	ROW_BAD_TIME,
	ROW_BAD_ROW,
	ROW_STATUSES,
};

struct annotate_options {
	const char *fields[ROW_FIELDS]; /* names or numbers; only the id's is required */
	const char *from; /* NULL: any namespace, if only one fits */
	const char *to;
	const char *at; /* the time of every row, or NULL */
	u64 at_time; /* that on the source's clock, if the caller knows it; else 0 */
	const char *pattern; /* for FORMAT_LOG */
	const char *prefix; /* of the added fields' names: letters, digits, "_", "." and "-" */
	enum row_format format;
	char delimiter; /* 0: found from the header */
	enum row_clock clock;
	u64 unit; /* nanoseconds; 0: found from the values */
	u64 wait; /* how long a row waits for a live capture, in nanoseconds */
	u64 history; /* how long a live capture's ended tasks are kept at least */
	bool leave_others; /* a row that has no id is copied without our fields */
	bool is_this_machine; /* the source is the live system, not a file or a pipe */
	const volatile sig_atomic_t *stop; /* once set, the rows that were read are finished */
	void (*warn)(const char *text);
};

struct first_row {
	u64 line;
	char value[48]; /* the start of its id or, if that is what is bad, of its time */
};

struct annotate_counts {
	u64 rows[ROW_STATUSES];
	struct first_row first[ROW_STATUSES];
	u64 others; /* rows that were left alone */
	u64 lost_events; /* by the capture */
};

/*
 * Copies @in to @out, annotated from @source. All three stay the caller's. @counts starts as all
 * zeros, and is good on failure too.
 */
struct error *annotate(const struct annotate_options *options, struct source *source,
		       struct input *in, struct output *out, struct annotate_counts *counts);

/* The word in a row's status field. */
const char *row_status_name(enum row_status status);

#endif
