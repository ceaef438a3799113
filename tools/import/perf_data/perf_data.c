// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads perf.data as a stream, and tells the user what is amiss with the file. */
#include <errno.h>

#include "import/importer.h"
#include "import/perf_data/convert.h"
#include "import/perf_data/header.h"
#include "import/perf_data/order.h"
#include "import/perf_data/reader.h"

#define PERF_MAX_PARTS 4096
/* How many records are read from one part before looking which is furthest behind. */
#define BATCH 64

struct perf_part {
	struct perf_reader reader;
	u64 time; /* of its last record */
};

/* The kernel's records of a file, or of a folder of them, in time order. */
struct perf_feed {
	struct perf_header header;
	struct perf_meta meta;
	VEC(struct perf_part) parts;
	struct perf_order order;
	u64 first_time; /* the earliest other than 0, or 0 */
	u64 unknown; /* records of a newer kind */
	u32 unknown_type;
	bool has_aux; /* a hardware trace */
	bool drained;
};

struct perf_data {
	struct importer base;
	struct perf_feed feed;
	struct perf_convert convert;
	size_t nr_announced; /* events */
	u64 late; /* samples that came after a later record had gone */
	bool alone;
	bool started;
};

static struct error *add_part(struct perf_feed *feed, struct input *in, u64 end)
{
	if (vec_push(&feed->parts, (struct perf_part){ { in, end, feed->header.swapped } }))
		return NULL;
	input_close(in);
	return error_oom();
}

static struct error *add_numbered_parts(struct perf_feed *feed, const char *folder)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };

	for (unsigned int i = 0; i < PERF_MAX_PARTS; i++) {
		struct error *err;
		struct input *in;

		path.len = 0;
		buf_printf(&path, "%s/data.%u", folder, i);
		err = path.failed ? error_oom() : input_open(buf_str(&path), &in);
		if (err && err->code == ENOENT && i) {
			error_free(err);
			return NULL;
		}
		if (!err)
			err = add_part(feed, in, UINT64_MAX);
		if (err)
			return err;
	}
	return error_new(E2BIG, "has %d parts or more", PERF_MAX_PARTS);
}

static struct error *perf_feed_init(struct perf_feed *feed, struct input *in, const char *folder)
{
	struct error *err = perf_header_read(&in, &feed->header, &feed->meta);

	if (err) {
		input_close(in);
		return err;
	}
	err = add_part(feed, in, feed->header.data_end);
	if (err || !feed->meta.in_folder)
		return err;
	if (!folder)
		return error_new(EINVAL, "is one part of a recording made with --threads; name the "
					 "folder that holds it");
	return add_numbered_parts(feed, folder);
}

static bool is_used(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_MMAP2 || type == PERF_RECORD_LOST_SAMPLES ||
	       type == RECORD_NAMESPACES || type == RECORD_KSYMBOL || type == RECORD_CGROUP ||
	       type == RECORD_CALLCHAIN_DEFERRED;
}

static struct error *take_own(struct perf_feed *feed, const struct perf_record *rec)
{
	feed->has_aux |= rec->type == RECORD_AUXTRACE;
	if (rec->type != RECORD_FINISHED_ROUND)
		return perf_meta_add_record(&feed->meta, rec);
	/* One part's rounds say nothing about the others. */
	return feed->parts.len > 1 || perf_order_end_round(&feed->order) ? NULL : error_oom();
}

static struct error *take(struct perf_feed *feed, struct perf_convert *convert,
			  struct perf_part *part, const struct perf_record *rec)
{
	const struct perf_event *event;

	if (!is_used(rec->type)) {
		if (rec->type > RECORD_LAST_KNOWN ||
		    (rec->type > RECORD_CALLCHAIN_DEFERRED && rec->type < RECORD_ATTR)) {
			feed->unknown++;
			feed->unknown_type = rec->type;
		}
		return rec->type >= RECORD_ATTR ? take_own(feed, rec) : NULL;
	}
	if (rec->type == RECORD_CALLCHAIN_DEFERRED &&
	    !perf_chains_keep_deferred(&convert->chains, rec))
		return error_oom();
	/* A record without a time stays behind the one before it. */
	event = perf_meta_event_of(&feed->meta, rec);
	if (event)
		perf_record_time(event, rec, &part->time);
	if (part->time && (!feed->first_time || part->time < feed->first_time))
		feed->first_time = part->time;
	return perf_order_add(&feed->order, rec, part->time) ? NULL : error_oom();
}

static struct error *read_batch(struct perf_feed *feed, struct perf_convert *convert)
{
	struct perf_part *behind = NULL;

	vec_for_each(part, &feed->parts)
		if (!part->reader.ending && (!behind || part->time < behind->time))
			behind = part;
	if (!behind) {
		feed->drained = true;
		return perf_order_end(&feed->order) ? NULL : error_oom();
	}
	for (unsigned int i = 0; i < BATCH; i++) {
		struct perf_record rec;
		struct error *err = perf_reader_next(&behind->reader, &rec);

		if (err || behind->reader.ending)
			return err;
		err = take(feed, convert, behind, &rec);
		if (err || rec.type == RECORD_FINISHED_ROUND)
			return err;
	}
	return NULL;
}

/* rec->type is 0 at the end. Deferred call chains are shown to @convert as they are read. */
static struct error *perf_feed_next(struct perf_feed *feed, struct perf_convert *convert,
				    struct perf_record *rec, u64 *time)
{
	while (!perf_order_pop(&feed->order, rec, time)) {
		struct error *err;

		if (feed->drained) {
			rec->type = 0;
			return NULL;
		}
		err = read_batch(feed, convert);
		if (err)
			return err;
	}
	return NULL;
}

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

	pd->base.time = pd->feed.first_time;
	pd->started = true;
	perf_put_start(start, &meta->host, pd->base.time, &pd->base.queue.buf);
}

static void announce_events(struct perf_data *pd)
{
	for (; pd->nr_announced < pd->feed.meta.events.len; pd->nr_announced++) {
		const struct perf_event *event = &pd->feed.meta.events.at[pd->nr_announced];
		char scratch[64];

		perf_put_event(event, perf_event_name(event, scratch, sizeof(scratch)),
			       pd->base.time, &pd->base.queue.buf);
	}
}

static void note_count(struct perf_data *pd, u64 count, const char *what)
{
	if (count)
		importer_note(&pd->base, "%s: %llu", what, count);
}

/* Whether the part was read whole. */
static bool explain_ending(struct perf_data *pd, const struct perf_reader *reader)
{
	const struct input *in = reader->in;
	struct buf *out = &pd->base.queue.buf;
	u64 end = min(reader->end, in->file_size);

	if (reader->ending == PERF_TRAILING_TEXT)
		record_put_note(out, pd->base.time,
				"%s: ignored %zu bytes of text after the last record", in->name,
				input_len(in));
	if (reader->ending == PERF_CUT)
		record_put_note(out, pd->base.time,
				"%s: is cut short; the records up to byte %llu were read", in->name,
				in->offset);
	if (reader->ending == PERF_DAMAGED) {
		record_put_note(out, pd->base.time,
				"%s: is damaged near byte %llu; nothing after that could be read",
				in->name, in->offset);
		tasks_put_lost(&pd->convert.tasks, pd->base.time, NSD_LOST_BYTES,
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
		importer_note(&pd->base,
			      "records of an unknown kind, such as %u, which were skipped: %llu",
			      feed->unknown_type, feed->unknown);
	if (feed->has_aux)
		importer_note(
			&pd->base,
			"its hardware trace (AUX data, such as Intel PT) is not decoded; 'perf inject "
			"--itrace' turns that into samples");
	if (feed->meta.counts_only)
		importer_note(&pd->base, "is from 'perf stat record', which takes no samples");
	if (cannot_tell_events_apart(&feed->meta))
		importer_note(
			&pd->base,
			"its samples do not say which event took them, so all count for the first");
	if (tally->lost_in_summary > tally->lost_in_rings)
		tasks_put_lost(&pd->convert.tasks, pd->base.time, NSD_LOST_SAMPLES,
			       tally->lost_in_summary - tally->lost_in_rings);
}

static void finish(struct perf_data *pd)
{
	const struct perf_header *header = &pd->feed.header;
	bool whole = pd->feed.meta.events.len;

	tasks_flush(&pd->convert.tasks);
	if (pd->alone)
		importer_note(&pd->base, TASKS_LACK_NOTE);
	explain_records(pd);
	vec_for_each(part, &pd->feed.parts)
		whole &= explain_ending(pd, &part->reader);
	if (!pd->feed.meta.events.len)
		importer_note(&pd->base, "is cut short before the first event is described");
	if (header->unfinished)
		importer_note(
			&pd->base,
			"perf did not finish this file, so it has no build IDs and may be cut short");
	if (whole && header->features_cut)
		importer_note(
			&pd->base,
			"is cut short after its samples, so build IDs and event names may be missing");
	if (whole && !header->unfinished && !header->features_cut)
		record_put(&pd->base.queue.buf, NSD_STREAM_END, NULL, pd->base.time);
	pd->base.finished = true;
}

static struct error *advance(struct importer *importer)
{
	struct perf_data *pd = container_of(importer, struct perf_data, base);
	struct perf_record rec;
	u64 time = 0;
	struct error *err = perf_feed_next(&pd->feed, &pd->convert, &rec, &time);

	if (err)
		return error_wrap(err, "%s", importer->name);
	if (!pd->started)
		put_start(pd);
	announce_events(pd);
	pd->late += rec.type == PERF_RECORD_SAMPLE && time && time < pd->base.time;
	pd->base.time = max(pd->base.time, time);
	if (rec.type)
		perf_convert_record(&pd->convert, &rec, pd->base.time);
	else
		finish(pd);
	return NULL;
}

static void deinit(struct importer *importer)
{
	struct perf_data *pd = container_of(importer, struct perf_data, base);

	perf_convert_deinit(&pd->convert);
	vec_for_each(part, &pd->feed.parts)
		perf_reader_deinit(&part->reader);
	vec_deinit(&pd->feed.parts);
	perf_order_deinit(&pd->feed.order);
	perf_meta_deinit(&pd->feed.meta);
}

static const struct importer_ops perf_data_ops = { .advance = advance, .deinit = deinit };

struct error *perf_data_open(struct input *in, const char *folder, bool alone, struct source **ret)
{
	struct perf_data *pd = importer_create(&perf_data_ops, sizeof(*pd), folder ?: in->name);
	struct error *err;

	if (!pd) {
		input_close(in);
		return error_oom();
	}
	pd->alone = alone;
	pd->convert.meta = &pd->feed.meta;
	pd->convert.out = &pd->base.queue.buf;
	pd->convert.tasks.out = &pd->base.queue.buf;
	err = error_wrap(perf_feed_init(&pd->feed, in, folder), "%s", pd->base.name);
	return source_give(&pd->base.source, err, ret);
}
