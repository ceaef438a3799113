/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames of a language's runtime, as a stream has them: see NSD_CHAIN_FRAME. */
#ifndef NSDUMP_CAPTURE_RUNTIME_FRAME_H
#define NSDUMP_CAPTURE_RUNTIME_FRAME_H

#include "base/table.h"
#include "capture/record.h"

/* The text stays its maker's. */
struct runtime_frame {
	u64 id; /* from runtime_frame_id() */
	const char *function;
	const char *source; /* empty if not known */
	u32 line; /* or 0 */
	u16 language; /* enum nsd_language */
	u16 flags; /* NSD_FRAME_* */
};

/* Such as "python"; "native" for machine code, and "other" for what a later release adds. */
const char *language_name(unsigned int language);

u64 runtime_frame_id(const struct runtime_frame *frame);
/* Appends its record. NULL without memory. */
const struct nsd_header *runtime_frame_put(struct buf *buf, const struct runtime_frame *frame,
					   u64 timestamp);

/* The frames that the reader of a stream still knows. All zeros is none. */
struct told_frames {
	struct table ids;
};

/* Before the frames of a sample whose chain has @count entries. */
void told_frames_begin_sample(struct told_frames *told, size_t count);
/* Whether the frame's record must now be put into the stream. */
bool told_frames_add(struct told_frames *told, u64 id);
void told_frames_deinit(struct told_frames *told);

/* For an entry in the user part of the sample's chain. */
static inline bool chain_entry_is_frame(const struct nsd_sample *sample, u64 entry)
{
	return (sample->flags & NSD_SAMPLE_RUNTIME) && (entry & NSD_CHAIN_FRAME);
}

/* Likewise, for one that is no frame. */
static inline u64 chain_entry_address(const struct nsd_sample *sample, u64 entry)
{
	return sample->flags & NSD_SAMPLE_RUNTIME ? entry & ~NSD_CHAIN_INTERNAL : entry;
}

#endif
