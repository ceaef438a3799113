/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a model up to date with a capture that may still be growing, in bounded memory. */
#ifndef NSDUMP_ANNOTATE_TRACKER_H
#define NSDUMP_ANNOTATE_TRACKER_H

#include "annotate/annotate.h"
#include "model/model.h"

/* A request to stop that comes just before a wait is noticed after this long. */
#define TRACKER_TICK_MS 200

/* Set the first two fields, and zero the rest. The caller destroys `model`. */
struct model_tracker {
	const struct annotate_options *options;
	struct source *source;
	struct model *model;
	u64 generation; /* from 1; when it moves, pointers into the model are no longer good */
	u64 known_until; /* on the capture's clock */
	u64 updated; /* host_now() before the last update */
	u64 ran_ahead; /* host_now() when it last gained on our clock, as a saved capture does; or 0 */
	s64 lead; /* of its clock over ours, then */
	bool has_time_offsets; /* some task is in a time namespace */
	u64 prune_due;
	u64 prune_to;
	unsigned int notes;
};

/* Reads through the first statedump, or all of a stream that is not a live one. */
struct error *tracker_start(struct model_tracker *tracker);

/* Applies what has come, without waiting. */
struct error *tracker_update(struct model_tracker *tracker);

#endif
