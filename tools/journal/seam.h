/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What joins segments into one stream. A stream's times are the timeline's, less its @base. */
#ifndef NSDUMP_JOURNAL_SEAM_H
#define NSDUMP_JOURNAL_SEAM_H

#include "journal/catalog.h"

/* Appends a start record with what the segment's name tells, and the rest as in @like, if any. */
const struct nsd_header *seam_put_start(struct buf *out, const struct journal_segment *segment,
					const struct nsd_stream_start *like);
/* Appends an NSD_RESUME with the clocks of the segment's @start record, for the time of the @gap. */
const struct nsd_header *seam_put_resume(struct buf *out, const struct journal_segment *segment,
					 const struct nsd_stream_start *start, u64 base,
					 struct gap gap);
/*
 * Moves every time in the record, which is not a start record, later by @shift. False if that has
 * spoilt it, which takes a record whose fields overlap.
 */
bool record_shift(struct nsd_header *rec, u64 shift);

#endif
