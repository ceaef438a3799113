// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the last NSD_FRAMES_KEPT frames of runtimes, or up to twice as many, until samples need them. */
#include <string.h>

#include "record/excerpt_spaces.h"

static void free_frames(struct table *frames)
{
	table_for_each(slot, frames)
		free(slot->pointer);
	table_deinit(frames);
}

static void keep(struct excerpt *excerpt, const struct nsd_frame *frame)
{
	struct table *frames = excerpt->frames;
	void *copy;

	if (excerpt->nr_latest_frames++ == NSD_FRAMES_KEPT) {
		free_frames(&frames[1]);
		frames[1] = frames[0];
		frames[0] = (struct table){ 0 };
		excerpt->nr_latest_frames = 1;
	}
	if (table_get(frames, frame->frame_id))
		return;
	copy = malloc(frame->header.size);
	if (copy && table_put_ptr(frames, frame->frame_id, memcpy(copy, frame, frame->header.size)))
		return;
	free(copy);
	excerpt->failed = true;
}

static void tell_frames(struct excerpt *excerpt, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	size_t count = sample->chain.size / sizeof(*chain);

	told_frames_begin_sample(&excerpt->told_frames, count);
	for (size_t i = sample->nr_kernel; i < count && excerpt->is_open; i++) {
		const struct nsd_header *rec;

		if (!chain_entry_is_frame(sample, chain[i]) ||
		    !told_frames_add(&excerpt->told_frames, chain[i]))
			continue;
		rec = table_get_ptr(&excerpt->frames[0], chain[i]) ?:
			      table_get_ptr(&excerpt->frames[1], chain[i]);
		rec = rec ? excerpt_copy(excerpt, rec) : NULL;
		if (rec)
			excerpt->put(excerpt, rec);
	}
}

bool frames_take(struct excerpt *excerpt, const struct nsd_header *rec)
{
	if (rec->id == NSD_SAMPLE && record_as(rec, nsd_sample)->flags & NSD_SAMPLE_RUNTIME)
		tell_frames(excerpt, record_as(rec, nsd_sample));
	if (rec->id != NSD_FRAME || !record_as(rec, nsd_frame)->language)
		return true;
	keep(excerpt, record_as(rec, nsd_frame));
	return false;
}

void frames_deinit(struct excerpt *excerpt)
{
	free_frames(&excerpt->frames[0]);
	free_frames(&excerpt->frames[1]);
	told_frames_deinit(&excerpt->told_frames);
}
