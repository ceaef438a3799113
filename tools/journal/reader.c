// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "capture/reader.h"
#include "journal/seam.h"
#include "journal/stored.h"

/* A task is sampled for a moment after its exit, and its container named after its birth. */
#define MARGIN (10 * NSEC_PER_SEC)

struct journal_reader {
	struct source source;
	struct catalog catalog;
	struct stored_reader stored;
	struct record_queue made; /* these go before the segment's next record */
	struct journal_part part; /* on the stream's clock */
	u64 base;
	size_t next; /* the index of the next segment */
	struct source *segment; /* the one before that, or NULL */
	u64 last_time;
	bool started;
	bool is_whole; /* nothing is missing since the last statedump */
	bool has_end; /* the last segment had */
	bool skipping; /* what a segment restates, which the stream already has */
	bool done;
};

static size_t first_segment(const struct catalog *catalog, struct journal_part part)
{
	size_t first = catalog_find(catalog, part.since);

	while (catalog->segments.at[first].continues &&
	       catalog->segments.at[first].boot_time + catalog->segments.at[first].start + MARGIN >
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

static bool is_past(const struct journal_reader *reader, u64 time, u64 margin)
{
	return time > reader->part.until && time - reader->part.until > margin;
}

static bool wants(const struct journal_reader *reader, u64 time)
{
	return !is_past(reader, time, reader->stored.awaited.len ? LONGEST_EXTRACTION : MARGIN);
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
	reader->is_whole = reader->has_end = false;
}

static void begin_segment(struct journal_reader *reader, const struct journal_segment *segment,
			  const struct nsd_header *start)
{
	CLEANUP(buf_deinit) struct buf named = { 0 };
	struct buf *out = &reader->made.buf;

	/* Without its start record, a capture is given one of zeros. */
	if (!start || !start->timestamp)
		start = seam_put_start(&named, segment);
	reader->is_whole &= segment->continues && reader->has_end;
	if (!start)
		out->failed = true;
	else if (!reader->started)
		record_put_copy(out, start, segment->start);
	else if (!segment->continues || !reader->has_end)
		seam_put_resume(out, segment, record_as(start, nsd_stream_start), reader->base,
				reader->last_time);
	reader->last_time =
		max(reader->last_time, segment->boot_time - reader->base + segment->start);
	reader->started = true;
	reader->has_end = false;
}

static struct error *open_next(struct journal_reader *reader)
{
	const struct journal_segment *segment = &reader->catalog.segments.at[reader->next++];
	bool is_last = reader->next == reader->catalog.segments.len;
	const struct nsd_header *start = NULL;
	struct error *err = segment_open(&reader->catalog, segment, &reader->segment);

	err = err ?: source_read(reader->segment, &start);
	if (err && (err->code == ENOMEM || err->code == ENOTSUP || err->code == EACCES))
		return err;
	/* The recorder has only just made it. */
	if (err && is_last && reader->catalog.is_recording && reader->started) {
		error_free(err);
		err = NULL;
	} else {
		begin_segment(reader, segment, err ? NULL : start);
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

	if (rec->id == NSD_LOST && record_as(rec, nsd_lost)->kind == NSD_LOST_BYTES)
		return reader->is_whole = reader->skipping = false;
	if (rec->id == NSD_DUMP_START)
		skipping = reader->skipping =
			reader->is_whole &&
			record_as(rec, nsd_dump_start)->reason == NSD_DUMP_RESTATED;
	if (rec->id == NSD_DUMP_END) {
		reader->is_whole = true;
		reader->skipping = false;
	}
	return skipping;
}

/* Leaves *@ret alone if the record is not to be given. */
static struct error *take(struct journal_reader *reader, struct nsd_header *rec,
			  const struct nsd_header **ret)
{
	u64 shift = reader->catalog.segments.at[reader->next - 1].boot_time - reader->base;
	bool late;

	if (shift)
		record_shift(rec, shift);
	reader->last_time = rec->timestamp = max((u64)rec->timestamp, reader->last_time);
	reader->has_end = rec->id == NSD_STREAM_END;
	reader->done = !wants(reader, rec->timestamp);
	late = is_past(reader, rec->timestamp, MARGIN);
	if (reader->has_end || reader->done || is_repeated(reader, rec) ||
	    (late && !is_about_files(rec)) ||
	    (reader->part.tasks_only && (is_about_files(rec) || rec->id == NSD_MAP)))
		return NULL;
	if (rec->id != NSD_FILE_STORED)
		*ret = rec;
	return stored_reader_take(&reader->stored, rec, &reader->made.buf);
}

static struct error *advance(struct journal_reader *reader, const struct nsd_header **ret)
{
	const struct nsd_header *rec;
	struct error *err;

	if (!reader->segment) {
		reader->done = !has_next(reader);
		return reader->done ? NULL : open_next(reader);
	}
	err = source_read(reader->segment, &rec);
	if (err && err->code != EIO)
		return err;
	/* The record is in a buffer of the capture's reader, which is done with it. */
	if (!err && rec)
		return take(reader, (struct nsd_header *)rec, ret);
	source_cleanup(&reader->segment);
	reader->skipping = false;
	if (err || (!reader->has_end && reader->next < reader->catalog.segments.len &&
		    reader->catalog.segments.at[reader->next].continues))
		report_unread(
			reader,
			err   ?:
				error_new(EIO, "%s: segment %llu is cut short",
					  reader->catalog.path,
					  reader->catalog.segments.at[reader->next - 1].number));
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
	free(reader);
}

static bool copy_catalog(struct catalog *to, const struct catalog *from)
{
	*to = (struct catalog){ .path = strdup(from->path), .is_recording = from->is_recording };
	if (!to->path)
		return false;
	to->dir = fcntl(from->dir, F_DUPFD_CLOEXEC, 0);
	vec_for_each(segment, &from->segments)
		if (!vec_push(&to->segments, *segment))
			return false;
	return true;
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
			   copy_catalog(&reader->catalog, catalog) ? NULL : error_oom(), ret);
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
