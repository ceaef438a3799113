// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/reader.h"

#include <errno.h>
#include <string.h>

#include "capture/cgroup_stat.h"
#include "capture/reader.h"
#include "journal/seam.h"
#include "journal/stored.h"

struct journal_reader {
	struct source source;
	struct catalog catalog;
	struct stored_reader stored;
	struct record_queue made; /* these go before the segment's next record */
	struct journal_part part; /* on the stream's clock */
	u64 base;
	size_t next; /* the index of the next segment */
	struct source *segment; /* the one before that, or NULL */
	struct buf start; /* its start record, with the latest offsets of the clocks */
	const struct nsd_header *after_gap; /* its next record, if that has been read already */
	u64 last_time;
	bool started;
	bool knows_tasks; /* the stream has all that the segment restates */
	bool has_end, has_damage; /* so far, in the segment */
	bool in_damage; /* the gap that it leaves has not been told yet */
	bool skipping; /* what a segment restates, which the stream already has */
	bool awaits_round; /* the cgroups' readings have not yet come to the part's end */
	bool done;
};

static size_t first_segment(const struct catalog *catalog, struct journal_part part)
{
	size_t first = catalog_find(catalog, part.since);

	while (catalog->segments.at[first].continues &&
	       catalog->segments.at[first].boot_time + catalog->segments.at[first].start +
			       JOURNAL_MARGIN >
		       part.since)
		first--;
	return first;
}

u64 journal_base(const struct catalog *catalog, struct journal_part part)
{
	return catalog->segments.len ?
		       catalog->segments.at[first_segment(catalog, part)].boot_time :
		       0;
}

static const struct journal_segment *current(const struct journal_reader *reader)
{
	return &reader->catalog.segments.at[reader->next - 1];
}

/* From the current segment's times to the stream's. */
static u64 shift_of(const struct journal_reader *reader)
{
	return current(reader)->boot_time - reader->base;
}

static bool is_past(const struct journal_reader *reader, u64 time, u64 margin)
{
	return time > reader->part.until && time - reader->part.until > margin;
}

static bool wants(const struct journal_reader *reader, u64 time)
{
	bool awaits = reader->stored.awaited.len || reader->awaits_round;

	return !is_past(reader, time, awaits ? LONGEST_EXTRACTION : JOURNAL_MARGIN);
}

/* What has a file's name, and is not there or not a capture, counts as one damaged byte. */
static void report_unread(struct journal_reader *reader, struct error *err)
{
	struct nsd_lost lost = {
		.count = 1, .since = reader->last_time, .kind = NSD_LOST_BYTES, .cpu = -1
	};

	record_put(&reader->made.buf, NSD_LOST, &lost, reader->last_time);
	record_put_note(&reader->made.buf, reader->last_time, "%s; the rest was read",
			err->message);
	error_free(err);
	reader->has_end = false;
}

/* Without its start record, a capture is given one of zeros. */
static bool is_start(const struct nsd_header *rec)
{
	return rec && rec->timestamp;
}

static void borrow_start(struct journal_reader *reader)
{
	for (size_t i = reader->next; i < reader->catalog.segments.len && !reader->start.len; i++) {
		CLEANUP(source_cleanup) struct source *source = NULL;
		const struct nsd_header *rec = NULL;

		error_free(
			segment_open(&reader->catalog, &reader->catalog.segments.at[i], &source) ?:
				source_read(source, &rec));
		if (is_start(rec))
			buf_add(&reader->start, rec, rec->size);
	}
}

/* One that is lost is made from the segment's name and a neighbour's. False without memory. */
static bool keep_start(struct journal_reader *reader, const struct nsd_header *start)
{
	CLEANUP(buf_deinit) struct buf made = { 0 };

	if (!is_start(start)) {
		borrow_start(reader);
		start = seam_put_start(&made, current(reader),
				       reader->start.len ? (void *)reader->start.data : NULL);
	}
	reader->start.len = 0;
	return start && record_put_copy(&reader->start, start, current(reader)->start);
}

/* From the last record up to @time, which is on the segment's own clock. */
static void put_gap(struct journal_reader *reader, u64 time)
{
	struct gap gap = { .from = reader->last_time, .to = shift_of(reader) + time };

	seam_put_resume(&reader->made.buf, current(reader), (void *)reader->start.data,
			reader->base, gap);
	reader->last_time = max(gap.from, gap.to);
	reader->in_damage = false;
}

static void begin_segment(struct journal_reader *reader, const struct nsd_header *start)
{
	const struct journal_segment *segment = current(reader);
	bool follows = segment->continues && reader->has_end;

	if (!keep_start(reader, start))
		reader->made.buf.failed = true;
	else if (!reader->started)
		buf_add(&reader->made.buf, reader->start.data, reader->start.len);
	else if (!follows)
		put_gap(reader, segment->start);
	reader->last_time = max(reader->last_time, shift_of(reader) + segment->start);
	reader->knows_tasks = follows && !reader->has_damage;
	reader->started = true;
	reader->has_end = reader->has_damage = reader->skipping = false;
}

static struct error *open_next(struct journal_reader *reader)
{
	const struct journal_segment *segment = &reader->catalog.segments.at[reader->next++];
	bool is_last = reader->next == reader->catalog.segments.len;
	const struct nsd_header *start = NULL;
	struct error *err = segment_open(&reader->catalog, segment, &reader->segment);

	err = err ?: source_read(reader->segment, &start);
	if (err && (err->code == ENOMEM || err->code == EACCES))
		return err;
	/* The recorder has only just made it. */
	if (err && is_last && reader->catalog.is_recording && reader->started) {
		error_free(err);
		err = NULL;
	} else {
		begin_segment(reader, err ? NULL : start);
	}
	if (err || !start)
		source_cleanup(&reader->segment);
	if (err)
		report_unread(reader, err);
	return NULL;
}

/* A gap is told only if the part reaches into it. */
static bool has_next(const struct journal_reader *reader)
{
	const struct journal_segment *next = reader->catalog.segments.at + reader->next;

	if (reader->next == reader->catalog.segments.len)
		return false;
	return !reader->started || (next->continues ? wants(reader, reader->last_time) :
						      reader->part.until > reader->last_time);
}

static bool is_about_files(const struct nsd_header *rec)
{
	return rec->id == NSD_FILE || rec->id == NSD_FILE_STORED || rec->id == NSD_KERNEL_SYMBOL;
}

/* Whether the record is a part of what its segment restates, and can be left out. */
static bool is_repeated(struct journal_reader *reader, const struct nsd_header *rec)
{
	bool skipping = reader->skipping;

	if (rec->id == NSD_LOST && record_as(rec, nsd_lost)->kind == NSD_LOST_BYTES) {
		reader->has_damage = reader->in_damage = true;
		return reader->knows_tasks = reader->skipping = false;
	}
	if (rec->id == NSD_DUMP_START)
		skipping = reader->skipping =
			reader->knows_tasks &&
			record_as(rec, nsd_dump_start)->reason == NSD_DUMP_RESTATED;
	if (rec->id == NSD_DUMP_END)
		reader->skipping = false;
	return skipping;
}

static void follow_clocks(struct journal_reader *reader, const struct nsd_clocks *rec)
{
	struct nsd_stream_start *start = (void *)reader->start.data;

	start->realtime_offset = rec->realtime_offset;
	start->boottime_offset = rec->boottime_offset;
	start->local_offset = rec->local_offset;
}

/* Leaves *@ret alone if the record is not to be given. */
static struct error *take(struct journal_reader *reader, struct nsd_header *rec,
			  const struct nsd_header **ret)
{
	bool late;

	if (rec->id == NSD_CLOCKS)
		follow_clocks(reader, record_as(rec, nsd_clocks));
	if (!record_shift(rec, shift_of(reader)))
		return NULL;
	reader->last_time = rec->timestamp = max((u64)rec->timestamp, reader->last_time);
	reader->has_end = rec->id == NSD_STREAM_END;
	reader->done = !wants(reader, rec->timestamp);
	late = is_past(reader, rec->timestamp, JOURNAL_MARGIN);
	if (rec->id == NSD_CGROUP_ROUND)
		reader->awaits_round = record_as(rec, nsd_cgroup_round)->until < reader->part.until;
	if (reader->has_end || reader->done || is_repeated(reader, rec) ||
	    (late && !is_about_files(rec) && !record_is_about_cgroups(rec)) ||
	    (reader->part.tasks_only && (is_about_files(rec) || rec->id == NSD_MAP)))
		return NULL;
	if (rec->id != NSD_FILE_STORED)
		*ret = rec;
	return stored_reader_take(&reader->stored, rec, &reader->made.buf);
}

/* Takes @err over. Only a segment that the next one continues is sure to have had an end. */
static void end_segment(struct journal_reader *reader, struct error *err)
{
	source_cleanup(&reader->segment);
	if (!err && !reader->has_end && !reader->in_damage &&
	    reader->next < reader->catalog.segments.len && current(reader)[1].continues)
		err = error_new(EIO, "%s: segment %llu is cut short", reader->catalog.path,
				current(reader)->number);
	if (err)
		report_unread(reader, err);
}

static struct error *advance(struct journal_reader *reader, const struct nsd_header **ret)
{
	const struct nsd_header *rec = reader->after_gap;
	struct error *err;

	if (!reader->segment) {
		reader->done = !has_next(reader);
		return reader->done ? NULL : open_next(reader);
	}
	err = rec ? NULL : source_read(reader->segment, &rec);
	reader->after_gap = NULL;
	if (err && err->code == ENOMEM)
		return err;
	if (err || !rec) {
		end_segment(reader, err);
	} else if (reader->in_damage && rec->id != NSD_NOTE) {
		put_gap(reader, rec->timestamp);
		reader->after_gap = rec;
	} else {
		/* The record is in a buffer of the capture's reader, which is done with it. */
		return take(reader, (struct nsd_header *)rec, ret);
	}
	return NULL;
}

static struct error *journal_next(struct source *source, const struct nsd_header **rec)
{
	struct journal_reader *reader = container_of(source, struct journal_reader, source);
	struct buf *made = &reader->made.buf;
	struct error *err = NULL;

	while (!err && !*rec && !source->ended) {
		if (made->failed) {
			err = error_oom();
		} else if (made->len) {
			*rec = record_queue_pop(&reader->made);
		} else if (stored_reader_give(&reader->stored, reader->last_time, made)) {
			continue;
		} else if (!reader->done) {
			err = advance(reader, rec);
		} else if (reader->started) {
			record_put(made, NSD_STREAM_END, NULL, reader->last_time);
			reader->started = false;
		} else {
			source->ended = true;
		}
	}
	source->horizon = reader->last_time;
	return err;
}

static void journal_destroy(struct source *source)
{
	struct journal_reader *reader = container_of(source, struct journal_reader, source);

	source_destroy(reader->segment);
	stored_reader_deinit(&reader->stored);
	catalog_deinit(&reader->catalog);
	buf_deinit(&reader->made.buf);
	buf_deinit(&reader->start);
	free(reader);
}

bool journal_reader_awaits_symbols(const struct source *source)
{
	const struct journal_reader *reader = container_of(source, struct journal_reader, source);

	table_for_each(slot, &reader->stored.awaited)
		if (slot->value <= reader->part.until &&
		    reader->last_time - slot->value < LONGEST_EXTRACTION)
			return true;
	return false;
}

struct error *journal_reader_create(const struct catalog *catalog, struct journal_part part,
				    struct source **ret)
{
	static const struct source_ops ops = { .next = journal_next, .destroy = journal_destroy };
	struct journal_reader *reader;

	if (!catalog->segments.len)
		return error_new(ENODATA, "%s: nothing has been recorded in this journal yet",
				 catalog->path);
	reader = calloc(1, sizeof(*reader));
	if (!reader)
		return error_oom();
	reader->source = (struct source){ .ops = &ops, .fd = -1 };
	reader->stored.catalog = &reader->catalog;
	reader->next = first_segment(catalog, part);
	reader->base = journal_base(catalog, part);
	reader->part = part;
	reader->part.until -= min(part.until, reader->base);
	return source_give(&reader->source,
			   catalog_copy(&reader->catalog, catalog) ? NULL : error_oom(), ret);
}

struct error *journal_or_capture_open(const char *path, struct source **ret)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	struct input *in = NULL;

	if (is_journal(path))
		return catalog_open(&catalog, path) ?:
			       journal_reader_create(&catalog, JOURNAL_WHOLE, ret);
	return input_open(path, &in) ?: capture_reader_create(in, ret);
}
