/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The forms of nsdump report. Each appends to an output, which the caller commits. */
#ifndef NSDUMP_CMD_NSDUMP_REPORT_H
#define NSDUMP_CMD_NSDUMP_REPORT_H

#include "base/json.h"
#include "base/output.h"
#include "cmd/common/sort_keys.h"
#include "profile/calls.h"
#include "profile/cgroup_usage.h"
#include "profile/usage.h"

#define REPORT_NO_LIMIT UINT64_MAX

struct report {
	const struct profile *profile;
	const struct cgroup_usage *cgroups;
	size_t head_lines; /* that the containers which were slowed have taken */
	struct profile_span span;
	u64 limit; /* of rows, or of trees */
	struct sort_keys sort;

	/* For a table. */
	const struct hot_row *rows;
	size_t nr_rows; /* to show */
	size_t hidden_rows;

	bool trees;
	const char *callers_of; /* NULL for trees of callees */
	double least_percent;
	bool full; /* they end with all that is missing */
};

static inline bool report_in_cores(const struct report *report)
{
	return profile_counts_time(report->profile) && profile_span_recorded(report->span);
}

static inline double report_cores(const struct report *report, u64 weight)
{
	return (double)weight / (double)profile_span_recorded(report->span);
}

struct error *report_write_text(const struct report *report, struct output *out);
struct error *report_write_json(const struct report *report, struct output *out);
struct error *report_write_calls(const struct report *report, struct output *out);
struct error *report_write_overview(const struct report *report, const struct usage *usage,
				    struct output *out);

/* The containers that were throttled or under pressure. Gives the lines that a terminal needs. */
size_t report_add_slowed(struct buf *buf, const struct report *report);
void report_add_slowed_json(struct json *json, const struct report *report);

/* The containers of the overview. *@rows is the most to show, and becomes the lines taken. */
struct error *report_write_chart(const struct report *report, const struct usage *usage,
				 size_t *rows, struct output *out);

/* The same for time off the CPU. */
struct error *report_write_waits(const struct report *report, size_t *rows, struct output *out);

/* In cores or threads, or where those are not known as a share. */
void report_add_amount(struct buf *buf, const struct report *report, u64 weight);
/* The row's cells for @keys, as printable text on one line. */
void report_add_label(struct buf *buf, const struct report *report, const struct hot_row *hot,
		      u32 keys);

/* Fails, and names those that are alike, if no stack has the function of --callers. */
struct error *report_check_callers(const struct report *report);
/* Visits the trees that are to be shown. @left_out gets the number of branches that are not. */
struct error *report_walk_calls(const struct report *report,
				struct error *(*visit)(void *context, const struct call_node *node),
				void *context, u64 *left_out);
/* Which of the report's keys describe the node. */
u32 report_call_keys(const struct report *report, const struct call_node *node);

#endif
