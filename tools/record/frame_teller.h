/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that puts the records of runtime frames before the samples that have them. Samples are
 * not unwound in the order in which they go on, so the frames are kept here in between.
 */
#ifndef NSDUMP_RECORD_FRAME_TELLER_H
#define NSDUMP_RECORD_FRAME_TELLER_H

#include "capture/source.h"
#include "stacks/runtime.h"

struct frame_teller {
	struct source source;

	/* Private. */
	struct source *input;
	struct table kept; /* id -> its record */
	size_t kept_bytes;
	size_t expected; /* samples whose frames were kept, and which are still to come */
	struct told_frames told;
	const struct nsd_sample *sample; /* whose frames are being told, or NULL */
	size_t next; /* in its chain */
	struct buf scratch;
};

/* @teller starts as all zeros, on which the second is harmless too. @input stays the caller's. */
void frame_teller_init(struct frame_teller *teller, struct source *input);
void frame_teller_deinit(struct frame_teller *teller);

/* For a sample with NSD_SAMPLE_RUNTIME that the input will give. False if there is no room. */
bool frame_teller_keep(struct frame_teller *teller, const struct runtime_chain *chain);

#endif
