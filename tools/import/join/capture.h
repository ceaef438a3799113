/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The capture of a join. It is read some way ahead of the samples, into a model of its own. */
#ifndef NSDUMP_IMPORT_JOIN_CAPTURE_H
#define NSDUMP_IMPORT_JOIN_CAPTURE_H

#include "capture/source.h"
#include "model/model.h"

/* By how much two clocks may disagree after one has been mapped to the other. */
#define JOIN_SKEW (10 * NSEC_PER_MSEC)
/* How long after its start time a task's birth can be reported. */
#define JOIN_BIRTH_DELAY NSEC_PER_SEC

/* Set the source and the model, of which it owns the model, and zero the rest. */
struct join_capture {
	struct source *source;
	struct model *model;
	struct record_queue ahead; /* what the model has seen, for the caller to pass on */
	s64 other_offset; /* to the samples' clock, if only the wall clock relates the two; else 0 */
	struct table births; /* tid -> about the time of its latest fork event */
	u64 own_samples; /* which are left out */
	bool ended;

	bool is_growing;
	bool caught_up; /* the last read found nothing new */
	u64 whole_until; /* while it is growing: nothing before this time is still to come */
};

/* Reads one record, unless it sets `ended` or `caught_up`. */
struct error *join_capture_read(struct join_capture *capture);
/* Reads all that bears on @time, and the first dump however late that is. */
struct error *join_capture_reach(struct join_capture *capture, u64 time);

/*
 * If a sample of @time is a recent one, the capture may still be growing. Reading then goes no further
 * than has been written, and finds no end until join_capture_let_end().
 */
void join_capture_keep_up(struct join_capture *capture, u64 time);
void join_capture_let_end(struct join_capture *capture);

void join_capture_deinit(struct join_capture *capture);

#endif
