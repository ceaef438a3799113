/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records tasks, samples and what it takes to name their frames, as a line of stages:
 *
 *	intake -> processes/process_tracker -> unwinder -> recording -> consumer
 *
 * The caller drives it by calling recorder_step().
 */
#ifndef NSDUMP_RECORD_RECORDER_H
#define NSDUMP_RECORD_RECORDER_H

#include "record/options.h"
#include "record/recording.h"

enum recorder_phase {
	RECORDER_STARTING, /* taking the first statedump */
	RECORDER_RUNNING, /* sampling, and all that came before has reached the output */
	RECORDER_DRAINING, /* asked to stop, or full */
	RECORDER_COPYING, /* waiting for the files that samples need */
	RECORDER_WRITING, /* waiting for the consumer to deliver the rest */
	RECORDER_DONE,
};

struct recorder;

/* @options and @consumer stay the caller's. The process must have one thread, to fork helpers. */
struct error *recorder_create(const struct record_options *options, struct consumer *consumer,
			      struct recorder **ret);
void recorder_destroy(struct recorder *recorder);

/*
 * Does what there is to do, waiting up to 250 ms for it, and at most 50 ms past @until. @wake_fd
 * becomes readable when the caller has a signal to look at. After an error, only the counts and
 * recorder_destroy() are left.
 */
struct error *recorder_step(struct recorder *recorder, int wake_fd, u64 until);
enum recorder_phase recorder_phase(const struct recorder *recorder);

/* Adds a process that was started since the last step to the options' `processes`. */
void recorder_add_process(struct recorder *recorder, pid_t pid);

/* Ends sampling. With @hurry, the recorder is done within a second, whatever is then missed. */
void recorder_stop(struct recorder *recorder, bool hurry);

struct recording_totals recorder_totals(const struct recorder *recorder);
/* How many of the files that samples need are not in the recording. */
u64 recorder_missed_files(const struct recorder *recorder);

#endif
