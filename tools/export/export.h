/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An exporter turns a capture into another tool's format. It writes a profile to one file, or a
 * stream of records to a folder. Choosing the output, and putting a file in place, is the caller's
 * work.
 */
#ifndef NSDUMP_EXPORT_EXPORT_H
#define NSDUMP_EXPORT_EXPORT_H

#include "base/output.h"
#include "capture/record.h"
#include "model/scope.h"

struct cgroup_usage;
struct profile;
struct replay;

struct export_job {
	const struct model *model;
	const struct scope *scope; /* the profile holds only this scope's samples */
	const struct profile *profile;
	const struct cgroup_usage *cgroups;
	const struct replay *records; /* with EXPORT_RECORDS */
	const char *title; /* the capture's name: users' text */
	bool for_store; /* only with EXPORT_STORES */
	void (*progress)(u64 done, u64 total); /* cheap, and never NULL */
	void (*warn)(const char *text); /* never NULL */
};

/* Whether an export's clock has to follow the wall clock, over suspends and reboots. */
static inline bool export_follows_wall(const struct model *model)
{
	return model->info.of_journal || model->reboots.len;
}

/*
 * For a format that takes every record, and then the profile with the scope that selects among
 * them. Nothing is left at the path unless finish() succeeds.
 */
struct export_sink_ops {
	struct error *(*create)(const char *path, unsigned int output_flags, void **sink);
	struct error *(*add)(void *sink, const struct nsd_header *rec);
	struct error *(*finish)(void *sink, const struct export_job *job);
	void (*destroy)(void *sink); /* takes NULL */
};

#define EXPORT_BINARY 0x1 /* never goes to a terminal */
#define EXPORT_TIMED 0x2 /* needs each sample with its time, not only counts */
#define EXPORT_RECORDS 0x4 /* writes a capture, from the input's records */
#define EXPORT_HIDES_IDLE 0x8 /* its viewer could not leave idle sleep out */
#define EXPORT_CGROUPS 0x10 /* needs the cgroups' readings, not only their totals */
#define EXPORT_STORES 0x20 /* can keep to the limits and conventions of the stores of profiles */

struct exporter {
	const char *name; /* as given to --format */
	const char *suffix; /* of the output's name, such as ".html" */
	unsigned int flags; /* EXPORT_* */

	/* One of these two. write() appends to out->buf and drains it; the caller commits. */
	struct error *(*write)(const struct export_job *job, struct output *out);
	const struct export_sink_ops *sink;
};

/* Each is in the file of its name, and has a row in cmd/nsdump/export.c. */
extern const struct exporter capture_exporter;
extern const struct exporter ctf_exporter;
extern const struct exporter folded_exporter;
extern const struct exporter html_exporter;
extern const struct exporter otlp_exporter;
extern const struct exporter perfetto_exporter;
extern const struct exporter pprof_exporter;
extern const struct exporter sysprof_exporter;

#endif
