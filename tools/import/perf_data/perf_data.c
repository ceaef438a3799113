// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream's start and end, and what the user is told about the file. */
#include "import/perf_data/perf_data.h"

#include <errno.h>

#include "import/perf_data/feed.h"

struct perf_data {
	struct source source;
	char *name;
	struct perf_feed feed;
	struct perf_convert convert;
	struct record_queue queue;
	size_t nr_announced; /* events */
	u64 time; /* of the last record */
	u64 late; /* samples that came after a later record had gone */
	bool alone;
	bool started;
	bool finished;
};

static void put_start(struct perf_data *pd)
{
	const struct perf_meta *meta = &pd->feed.meta;
	bool has_time = meta->events.len && meta->events.at->sample_type & PERF_SAMPLE_TIME;
	struct nsd_stream_start start = {
		.source = NSD_SOURCE_PERF_DATA,
		.clock = has_time ? perf_clock(meta->events.at->clockid) : NSD_CLOCK_UNKNOWN,
		.realtime_offset = meta->has_realtime ? meta->realtime_offset : 0,
		.flags = meta->has_realtime ? NSD_STREAM_HAS_REALTIME : 0,
	};

	pd->time = pd->feed.first_time;
	pd->started = true;
	perf_put_start(start, &meta->host, pd->time, &pd->queue.buf);
}

static void announce_events(struct perf_data *pd)
{
	for (; pd->nr_announced < pd->feed.meta.events.len; pd->nr_announced++) {
		const struct perf_event *event = &pd->feed.meta.events.at[pd->nr_announced];
		char scratch[64];

		perf_put_event(event, perf_event_name(event, scratch, sizeof(scratch)), pd->time,
			       &pd->queue.buf);
	}
}

static void note_count(struct perf_data *pd, u64 count, const char *what)
{
	if (count)
		record_put_note(&pd->queue.buf, pd->time, "%s: %s: %llu", pd->name, what, count);
}

static void note(struct perf_data *pd, bool applies, const char *what)
{
	if (applies)
		record_put_note(&pd->queue.buf, pd->time, "%s: %s", pd->name, what);
}

/* Whether the part was read whole. */
static bool explain_ending(struct perf_data *pd, const struct perf_reader *reader)
{
	const struct input *in = reader->in;
	struct buf *out = &pd->queue.buf;
	u64 end = min(reader->end, in->file_size);

	if (reader->ending == PERF_TRAILING_TEXT)
		record_put_note(out, pd->time,
				"%s: ignored %zu bytes of text after the last record", in->name,
				input_len(in));
	if (reader->ending == PERF_CUT)
		record_put_note(out, pd->time,
				"%s: is cut short; the records up to byte %llu were read", in->name,
				in->offset);
	if (reader->ending == PERF_DAMAGED) {
		record_put_note(out, pd->time,
				"%s: is damaged near byte %llu; nothing after that could be read",
				in->name, in->offset);
		tasks_put_lost(&pd->convert.tasks, pd->time, NSD_LOST_BYTES,
			       end > in->offset ? end - in->offset : 1);
	}
	return reader->ending == PERF_WHOLE || reader->ending == PERF_TRAILING_TEXT;
}

static bool cannot_tell_events_apart(const struct perf_meta *meta)
{
	return meta->events.len > 1 && !meta->counts_only &&
	       (!meta->by_id.len ||
		!(meta->events.at->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)));
}

static void explain_records(struct perf_data *pd)
{
	const struct perf_tally *tally = &pd->convert.tally;
	const struct perf_feed *feed = &pd->feed;

	note_count(pd, tally->malformed, "malformed records, which were skipped");
	note_count(pd, tally->stray, "samples of an event that it does not describe, skipped");
	note_count(pd, pd->convert.chains.of_guests,
		   "samples whose frames in a virtual machine or hypervisor were left out");
	note_count(pd, pd->convert.chains.without_user_part,
		   "samples whose deferred user frames never came");
	note_count(pd, tally->map_timeouts,
		   "processes whose mappings perf did not finish reading (see its "
		   "--proc-map-timeout)");
	note_count(pd, pd->late, "samples so far out of order that they were given a later time");
	if (feed->unknown)
		record_put_note(
			&pd->queue.buf, pd->time,
			"%s: records of an unknown kind, such as %u, which were skipped: %llu",
			pd->name, feed->unknown_type, feed->unknown);
	note(pd, feed->has_aux,
	     "its hardware trace (AUX data, such as Intel PT) is not decoded; 'perf inject "
	     "--itrace' turns that into samples");
	note(pd, feed->meta.counts_only, "is from 'perf stat record', which takes no samples");
	note(pd, cannot_tell_events_apart(&feed->meta),
	     "its samples do not say which event took them, so all count for the first");
	if (tally->lost_in_summary > tally->lost_in_rings)
		tasks_put_lost(&pd->convert.tasks, pd->time, NSD_LOST_SAMPLES,
			       tally->lost_in_summary - tally->lost_in_rings);
}

static void finish(struct perf_data *pd)
{
	const struct perf_header *header = &pd->feed.header;
	bool whole = pd->feed.meta.events.len;

	tasks_flush(&pd->convert.tasks);
	note(pd, pd->alone, TASKS_LACK_NOTE);
	explain_records(pd);
	vec_for_each(part, &pd->feed.parts)
		whole &= explain_ending(pd, &part->reader);
	note(pd, !pd->feed.meta.events.len, "is cut short before the first event is described");
	note(pd, header->unfinished,
	     "perf did not finish this file, so it has no build IDs and may be cut short");
	note(pd, whole && header->features_cut,
	     "is cut short after its samples, so build IDs and event names may be missing");
	if (whole && !header->unfinished && !header->features_cut)
		record_put(&pd->queue.buf, NSD_STREAM_END, &(struct nsd_stream_end){ 0 }, pd->time);
	pd->finished = true;
}

static struct error *advance(struct perf_data *pd)
{
	struct perf_record rec;
	u64 time = 0;
	struct error *err = perf_feed_next(&pd->feed, &pd->convert, &rec, &time);

	if (err)
		return err;
	if (!pd->started)
		put_start(pd);
	announce_events(pd);
	pd->late += rec.type == PERF_RECORD_SAMPLE && time && time < pd->time;
	pd->time = max(pd->time, time);
	if (rec.type)
		perf_convert_record(&pd->convert, &rec, pd->time);
	else
		finish(pd);
	return pd->queue.buf.failed ? error_oom() : NULL;
}

static struct error *perf_data_next(struct source *source, const struct nsd_header **rec)
{
	struct perf_data *pd = container_of(source, struct perf_data, source);

	while (!record_queue_peek(&pd->queue) && !pd->finished) {
		struct error *err = advance(pd);

		if (err)
			return error_wrap(err, "%s", pd->name);
	}
	*rec = record_queue_pop(&pd->queue);
	source->ended = !*rec;
	return NULL;
}

static void perf_data_destroy(struct source *source)
{
	struct perf_data *pd = container_of(source, struct perf_data, source);

	perf_convert_deinit(&pd->convert);
	perf_feed_deinit(&pd->feed);
	buf_deinit(&pd->queue.buf);
	free(pd->name);
	free(pd);
}

static const struct source_ops perf_data_ops = { .next = perf_data_next,
						 .destroy = perf_data_destroy };

struct error *perf_data_open(struct input *in, const char *folder, bool alone, struct source **ret)
{
	struct perf_data *pd = calloc(1, sizeof(*pd));
	struct error *err;

	if (pd)
		pd->name = strdup(folder ? folder : in->name);
	if (!pd || !pd->name) {
		free(pd);
		input_close(in);
		return error_oom();
	}
	pd->source = (struct source){ .ops = &perf_data_ops, .fd = -1 };
	pd->alone = alone;
	pd->convert.meta = &pd->feed.meta;
	pd->convert.out = &pd->queue.buf;
	pd->convert.tasks.out = &pd->queue.buf;
	err = error_wrap(perf_feed_init(&pd->feed, in, folder), "%s", pd->name);
	return source_give(&pd->source, err, ret);
}
