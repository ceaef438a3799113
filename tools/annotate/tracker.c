// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/tracker.h"

#include "base/host_clock.h"

/* A damaged capture can have a note for every chunk. */
#define MAX_NOTES 100
/* More than the delays of a live pipe vary by. */
#define LEAST_GAIN ((s64)NSEC_PER_SEC)

static struct error *apply(struct model_tracker *tracker, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);

	tracker->known_until = max(tracker->known_until, rec->timestamp);
	if (rec->id == NSD_STREAM_START)
		tracker->lead = (s64)(rec->timestamp - tracker->updated);
	if (rec->id == NSD_SAMPLE)
		return NULL;
	if (rec->id == NSD_NOTE && tracker->notes++ < MAX_NOTES)
		tracker->options->warn(record_text(rec, record_as(rec, nsd_note)->text));
	tracker->has_time_offsets |= task && task->monotonic_offset;
	tracker->generation++;
	return model_apply(tracker->model, rec);
}

/* By our own clock, so that a saved capture that rushes through a pipe is kept whole. */
static void prune(struct model_tracker *tracker)
{
	if (tracker->updated < tracker->prune_due)
		return;
	if (tracker->prune_to)
		model_prune(tracker->model, tracker->prune_to);
	tracker->generation++;
	tracker->prune_to = tracker->known_until;
	tracker->prune_due = tracker->updated + tracker->options->history;
}

static void measure_lead(struct model_tracker *tracker)
{
	u64 lead = tracker->known_until - tracker->updated;

	if (!tracker->known_until || (s64)(lead - (u64)tracker->lead) <= LEAST_GAIN)
		return;
	tracker->lead = (s64)lead;
	tracker->ran_ahead = tracker->updated;
}

struct error *tracker_update(struct model_tracker *tracker)
{
	struct source *source = tracker->source;
	const struct nsd_header *rec;
	struct error *err;

	if (source->ended)
		return NULL;
	tracker->updated = host_now();
	do {
		err = source_next(source, &rec);
		if (!err && rec)
			err = apply(tracker, rec);
	} while (!err && rec);
	if (!source->ended) {
		tracker->known_until = max(tracker->known_until, source->horizon);
		measure_lead(tracker);
		prune(tracker);
	}
	return err;
}

static bool has_first_dump(const struct model_tracker *tracker)
{
	const struct stream_info *info = &tracker->model->info;

	return info->dumps &&
	       (info->flags & NSD_STREAM_FOLLOW || tracker->options->is_this_machine);
}

struct error *tracker_start(struct model_tracker *tracker)
{
	struct error *err = model_create(&tracker->model);

	tracker->generation = 1;
	while (!err) {
		err = tracker_update(tracker);
		if (err || tracker->source->ended || has_first_dump(tracker) ||
		    *tracker->options->stop)
			break;
		err = source_wait(tracker->source, TRACKER_TICK_MS);
	}
	return err;
}
