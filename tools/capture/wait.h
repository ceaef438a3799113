/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples of time off the CPU, which stand for a stretch of time rather than a moment. */
#ifndef NSDUMP_CAPTURE_WAIT_H
#define NSDUMP_CAPTURE_WAIT_H

#include "capture/record.h"

/* The name that chooses the clock's samples and those of NSD_OFF_CPU together. */
#define WALL_EVENT "wall"
#define WAIT_KINDS (NSD_WAIT_IDLE + 1)

/* A kind of a later release is a sleep. */
static inline enum nsd_wait sample_wait(const struct nsd_sample *sample)
{
	unsigned int kind = (sample->flags & NSD_SAMPLE_WAIT) >> NSD_SAMPLE_WAIT_SHIFT;

	return kind < WAIT_KINDS ? kind : NSD_WAIT_SLEEPING;
}

/* "lock" and so on. NSD_WAIT_NONE is "running". */
const char *wait_name(enum nsd_wait kind);

/*
 * The part of a wait's sample that lies from @since to @until: itself, a copy in @scratch, or NULL
 * if there is none. Without memory that is NULL too, and @scratch has failed.
 */
const struct nsd_sample *wait_clip(const struct nsd_sample *sample, u64 since, u64 until,
				   struct buf *scratch);

#endif
