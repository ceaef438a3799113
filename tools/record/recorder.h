/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records tasks, samples and what it takes to name their frames. The caller turns the crank. */
#ifndef NSDUMP_RECORD_RECORDER_H
#define NSDUMP_RECORD_RECORDER_H

#include "record/options.h"

enum recorder_phase {
	RECORDER_STARTING, /* taking the first statedump */
	RECORDER_RUNNING, /* sampling, and all that came before is in the file */
	RECORDER_DRAINING, /* asked to stop, or full */
	RECORDER_COPYING, /* waiting for the files that samples need */
	RECORDER_WRITING, /* waiting for the output to take the rest */
	RECORDER_DONE,
};

struct recorder_totals {
	u64 samples;
	u64 tasks;
	u64 lost_samples;
	u64 lost_events; /* mappings too */
	u64 missed_files; /* that samples need */
	u64 size;
	u64 unwritten; /* a child goes on writing these bytes, after the recorder is destroyed too */
};

struct recorder;

/* @fd, @name and @options stay the caller's. The process must have one thread, to fork helpers. */
struct error *recorder_create(const struct record_options *options, int fd, const char *name,
			      struct recorder **ret);
void recorder_destroy(struct recorder *recorder);

/*
 * Does what there is to do, waiting up to 250 ms for it, and at most 50 ms past @until. @hurry_fd
 * becomes readable when the caller has a signal to look at. After an error, only recorder_totals()
 * and recorder_destroy() are left.
 */
struct error *recorder_step(struct recorder *recorder, int hurry_fd, u64 until);
enum recorder_phase recorder_phase(const struct recorder *recorder);

/* Ends sampling. With @hurry, the file is finished within a second, whatever is then missed. */
void recorder_stop(struct recorder *recorder, bool hurry);

struct recorder_totals recorder_totals(const struct recorder *recorder);

#endif
