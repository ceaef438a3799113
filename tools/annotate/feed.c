// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/feed.h"

#include "base/host_clock.h"

/* A damaged capture can have a note for every chunk. */
#define MAX_NOTES 100
/* More than the delays of a live pipe vary by. */
#define LEAST_GAIN ((s64)NSEC_PER_SEC)

static struct error *apply(struct feed *feed, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);

	feed->known_until = max(feed->known_until, rec->timestamp);
	if (rec->id == NSD_STREAM_START)
		feed->lead = (s64)(rec->timestamp - feed->updated);
	if (rec->id == NSD_SAMPLE)
		return NULL;
	if (rec->id == NSD_NOTE && feed->notes++ < MAX_NOTES)
		feed->options->warn(record_text(rec, record_as(rec, nsd_note)->text));
	feed->has_time_offsets |= task && task->monotonic_offset;
	feed->generation++;
	return model_apply(feed->model, rec);
}

/* By our own clock, so that a saved capture that rushes through a pipe is kept whole. */
static void prune(struct feed *feed)
{
	if (feed->updated < feed->prune_due)
		return;
	if (feed->prune_to)
		model_prune(feed->model, feed->prune_to);
	feed->generation++;
	feed->prune_to = feed->known_until;
	feed->prune_due = feed->updated + feed->options->history;
}

static void note_pace(struct feed *feed)
{
	u64 lead = feed->known_until - feed->updated;

	if (!feed->known_until || (s64)(lead - (u64)feed->lead) <= LEAST_GAIN)
		return;
	feed->lead = (s64)lead;
	feed->ran_ahead = feed->updated;
}

struct error *feed_update(struct feed *feed)
{
	struct source *source = feed->source;
	const struct nsd_header *rec;
	struct error *err;

	if (source->ended)
		return NULL;
	feed->updated = host_now();
	do {
		err = source_next(source, &rec);
		if (!err && rec)
			err = apply(feed, rec);
	} while (!err && rec);
	if (!source->ended) {
		feed->known_until = max(feed->known_until, source->horizon);
		note_pace(feed);
		prune(feed);
	}
	return err;
}

static bool is_under_way(const struct feed *feed)
{
	const struct stream_info *info = &feed->model->info;

	return info->dumps && (info->flags & NSD_STREAM_FOLLOW || feed->options->is_this_machine);
}

struct error *feed_start(struct feed *feed)
{
	struct error *err = model_create(&feed->model);

	feed->generation = 1;
	while (!err) {
		err = feed_update(feed);
		if (err || feed->source->ended || is_under_way(feed) || *feed->options->stop)
			break;
		err = source_wait(feed->source, FEED_TICK_MS);
	}
	return err;
}

void feed_deinit(struct feed *feed)
{
	model_destroy(feed->model);
}
