// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/frame_teller.h"

#include <string.h>

/* Past the first, all is forgotten as soon as no sample needs it. */
#define KEPT_USUAL ((size_t)2 << 20)
#define KEPT_MAX ((size_t)64 << 20)

static void forget_kept(struct frame_teller *teller)
{
	table_for_each(slot, &teller->kept)
		free(slot->pointer);
	table_deinit(&teller->kept);
	teller->kept_bytes = 0;
}

static bool keep_frame(struct frame_teller *teller, const struct runtime_frame *frame)
{
	const struct nsd_header *rec;
	struct nsd_header *copy;

	teller->scratch.len = 0;
	rec = runtime_frame_put(&teller->scratch, frame, 0);
	copy = rec && teller->kept_bytes < KEPT_MAX ? malloc(rec->size) : NULL;
	if (!copy || !table_put_ptr(&teller->kept, frame->id, copy)) {
		free(copy);
		return false;
	}
	memcpy(copy, rec, rec->size);
	teller->kept_bytes += rec->size;
	return true;
}

bool frame_teller_keep(struct frame_teller *teller, const struct runtime_chain *chain)
{
	if (teller->kept_bytes > KEPT_USUAL && !teller->expected)
		forget_kept(teller);
	for (size_t i = 0; i < chain->count; i++)
		if ((chain->entries[i] & NSD_CHAIN_FRAME) &&
		    !table_get(&teller->kept, chain->entries[i]) &&
		    !keep_frame(teller, &chain->frames[i]))
			return false;
	teller->expected++;
	return true;
}

/* The next frame of the sample that the reader does not know, or else the sample. */
static const struct nsd_header *next_of_sample(struct frame_teller *teller)
{
	const struct nsd_sample *sample = teller->sample;
	const u64 *chain = record_bytes(sample, sample->chain);

	while (teller->next < sample->chain.size / sizeof(u64)) {
		u64 entry = chain[teller->next++];
		struct nsd_header *frame;

		if (!(entry & NSD_CHAIN_FRAME) || !told_frames_add(&teller->told, entry))
			continue;
		frame = table_get_ptr(&teller->kept, entry);
		frame->timestamp = sample->header.timestamp;
		return frame;
	}
	teller->sample = NULL;
	teller->expected--;
	return &sample->header;
}

static struct error *teller_next(struct source *source, const struct nsd_header **rec)
{
	struct frame_teller *teller = container_of(source, struct frame_teller, source);

	if (!teller->sample) {
		struct error *err = source_next(teller->input, rec);
		const struct nsd_sample *sample = record_as(*rec, nsd_sample);

		source->horizon = teller->input->horizon;
		source->ended = teller->input->ended && !*rec;
		if (err || !*rec || (*rec)->id != NSD_SAMPLE ||
		    !(sample->flags & NSD_SAMPLE_RUNTIME))
			return err;
		teller->sample = sample;
		teller->next = sample->nr_kernel;
		told_frames_begin_sample(&teller->told, sample->chain.size / sizeof(u64));
	}
	source->horizon = min(source->horizon, teller->sample->header.timestamp);
	*rec = next_of_sample(teller);
	return NULL;
}

void frame_teller_init(struct frame_teller *teller, struct source *input)
{
	static const struct source_ops ops = { .next = teller_next };

	teller->source = (struct source){ .ops = &ops, .fd = -1 };
	teller->input = input;
}

void frame_teller_deinit(struct frame_teller *teller)
{
	forget_kept(teller);
	told_frames_deinit(&teller->told);
	buf_deinit(&teller->scratch);
}
