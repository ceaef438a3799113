/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Rewrites the records of a file of samples for a capture: with its times and ids and, for the tasks
 * that it knows, their whole identity. What the capture knows better is dropped.
 */
#ifndef NSDUMP_IMPORT_JOIN_REWRITE_H
#define NSDUMP_IMPORT_JOIN_REWRITE_H

#include "import/join/match.h"

/* Set the first three fields, and zero the rest. Running out of memory sets out->failed. */
struct join_rewrite {
	const struct join_capture *capture;
	const struct join_match *match;
	struct buf *out;
	struct table exited; /* the samples' id -> the task that perf saw exit */
	struct table superseded; /* the samples' id -> the task that perf knows it has left */
	u64 samples; /* all but the idle CPUs' */
	u64 unknown; /* of tasks that the capture does not know */
	u64 without_id;
	u64 ambiguous; /* with no time, and an id that was reused */
	u64 uncovered; /* taken while the capture was not following */
};

/* Appends what @rec becomes, if anything. @time is on the capture's clock. */
void join_rewrite(struct join_rewrite *rw, const struct nsd_header *rec, u64 time);

void join_rewrite_deinit(struct join_rewrite *rw);

#endif
