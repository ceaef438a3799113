// SPDX-License-Identifier: LGPL-2.1-or-later
/* From chunks to a whole stream of checked records, with what went wrong told in the stream. */
#include "capture/reader.h"

#include "capture/chunks.h"

#define TAIL_SIZE ((u64)16 << 10)

struct reader {
	struct source source;
	struct chunks chunks;
	size_t at; /* of the next record in the chunk */
	struct buf scratch;
	struct record_queue reports; /* these go before the next record */
	struct nsd_stream_start blank_start;
	struct nsd_stream_end end; /* held back until the reports are out */
	u64 last_time;
	bool cut; /* the chunk is a part of one */
	bool may_be_cut;
	bool started;
	bool has_end;
	bool done; /* nothing more will be read */
};

static void report_damage(struct reader *reader, u64 bytes, const char *what, u64 offset)
{
	struct nsd_lost lost = {
		.count = bytes, .since = reader->last_time, .kind = NSD_LOST_BYTES, .cpu = -1
	};

	record_put(&reader->reports.buf, NSD_LOST, &lost, reader->last_time);
	record_put_note(&reader->reports.buf, reader->last_time,
			"%s: damaged near byte %llu: %s; the rest was read",
			reader->chunks.in->name, offset, what);
}

static void report_skipped(struct reader *reader)
{
	struct chunks *chunks = &reader->chunks;

	if (chunks->skipped_bytes)
		report_damage(reader, chunks->skipped_bytes, "a checksum fails",
			      chunks->skipped_at);
	else if (chunks->missing_chunks)
		report_damage(reader, chunks->missing_chunks, "a part is missing",
			      chunks->in->offset);
	chunks->skipped_bytes = 0;
	chunks->missing_chunks = 0;
}

/* After the end record. On a pipe only what is there already counts, so that nobody waits. */
static struct error *report_trailing(struct reader *reader)
{
	struct input *in = reader->chunks.in;
	struct error *err = input_try_fill(in, 1);

	if (!err && (input_len(in) || reader->at < reader->chunks.records.len))
		record_put_note(&reader->reports.buf, reader->last_time,
				"%s: what follows the capture's end at byte %llu was not read",
				in->name, in->offset);
	return err;
}

static void report_no_end(struct reader *reader)
{
	const struct input *in = reader->chunks.in;

	record_put_note(&reader->reports.buf, reader->last_time,
			"%s: incomplete: %s at byte %llu, and read up to there", in->name,
			input_is_being_written(in) ? "still being written" : "cut short",
			in->offset);
}

/* The next record of the chunk, or NULL if it is not one to pass on. */
static struct error *take_record(struct reader *reader, const struct nsd_header **ret)
{
	struct buf *records = &reader->chunks.records;
	const struct nsd_header *stored = (const void *)(records->data + reader->at);
	const struct nsd_header *rec = stored;
	size_t left = records->len - reader->at;
	const char *fault = record_check(&rec, left, &reader->scratch);

	if (fault) {
		if (!reader->cut)
			report_damage(reader, left, fault, reader->chunks.in->offset);
		reader->at = records->len;
		return NULL;
	}
	reader->at += stored->size;
	/* The record is in a buffer of ours. Consumers rely on the order. */
	reader->last_time = max(reader->last_time, rec->timestamp);
	((struct nsd_header *)rec)->timestamp = reader->last_time;
	if (rec->id == NSD_STREAM_END) {
		reader->end.header = (struct nsd_header){ .id = NSD_STREAM_END,
							  .fixed_size = sizeof(reader->end),
							  .size = sizeof(reader->end),
							  .timestamp = reader->last_time };
		reader->has_end = true;
		reader->done = true;
		return report_trailing(reader);
	}
	if (rec->id != NSD_STREAM_START || !reader->started)
		*ret = rec;
	return NULL;
}

static struct error *take_chunk(struct reader *reader, bool *wait)
{
	enum chunk_result result;
	struct error *err = chunks_next(&reader->chunks, &result);

	reader->at = 0;
	*wait = result == CHUNK_WAIT;
	if (err || *wait)
		return err;
	report_skipped(reader);
	reader->cut = result == CHUNK_CUT;
	if (result == CHUNK_EOF) {
		if (!reader->may_be_cut)
			report_no_end(reader);
		reader->done = true;
	}
	return NULL;
}

/* Whether what comes next is something other than the start record. */
static bool start_is_lost(const struct reader *reader)
{
	const struct buf *records = &reader->chunks.records;

	if (reader->done || record_queue_peek(&reader->reports))
		return true;
	return records->len - reader->at >= sizeof(struct nsd_header) &&
	       record_as(records->data + reader->at, nsd_header)->id != NSD_STREAM_START;
}

static struct error *reader_next(struct source *source, const struct nsd_header **rec)
{
	struct reader *reader = container_of(source, struct reader, source);
	struct error *err = NULL;
	bool wait = false;

	while (!err && !*rec && !wait && !source->ended) {
		if (reader->reports.buf.failed || reader->scratch.failed) {
			err = error_oom();
		} else if (!reader->started && start_is_lost(reader)) {
			*rec = &reader->blank_start.header;
		} else if (reader->reports.buf.len) {
			*rec = record_queue_pop(&reader->reports);
		} else if (reader->done) {
			*rec = reader->has_end ? &reader->end.header : NULL;
			source->ended = !reader->has_end;
			reader->has_end = false;
		} else if (reader->at < reader->chunks.records.len) {
			err = take_record(reader, rec);
		} else {
			err = take_chunk(reader, &wait);
		}
	}
	reader->started |= *rec != NULL;
	source->horizon = reader->last_time;
	return err;
}

static void reader_destroy(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);

	chunks_deinit(&reader->chunks);
	buf_deinit(&reader->scratch);
	buf_deinit(&reader->reports.buf);
	free(reader);
}

static const struct source_ops reader_ops = { .next = reader_next, .destroy = reader_destroy };

struct error *capture_reader_create(struct input *in, struct source **ret)
{
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader) {
		input_close(in);
		return error_oom();
	}
	reader->source = (struct source){ .ops = &reader_ops, .fd = in->seekable ? -1 : in->fd };
	reader->blank_start.header = (struct nsd_header){ .id = NSD_STREAM_START,
							  .fixed_size = sizeof(reader->blank_start),
							  .size = sizeof(reader->blank_start) };
	return source_give(&reader->source, chunks_init(&reader->chunks, in), ret);
}

void capture_reader_expect_more(struct source *source, bool more)
{
	struct reader *reader = container_of(source, struct reader, source);

	if (source->ops == &reader_ops)
		reader->chunks.in->growing = more && reader->chunks.in->seekable;
}

void capture_reader_allow_cut(struct source *source)
{
	container_of(source, struct reader, source)->may_be_cut = true;
}

static void note_last_time(const struct buf *records, struct buf *scratch, u64 *time)
{
	for (size_t at = 0; at < records->len;) {
		const struct nsd_header *stored = (const void *)(records->data + at), *rec = stored;

		if (record_check(&rec, records->len - at, scratch))
			return;
		*time = max(*time, (u64)stored->timestamp);
		at += stored->size;
	}
}

struct error *capture_last_time(struct input *in, u64 *time)
{
	CLEANUP(buf_deinit) struct buf scratch = { 0 };
	CLEANUP(chunks_deinit) struct chunks chunks = { 0 };
	struct error *err = chunks_init(&chunks, in);
	u64 first = in->offset;

	*time = 0;
	for (u64 tail = TAIL_SIZE, from = UINT64_MAX; !err && !*time && from > first; tail *= 4) {
		enum chunk_result result = CHUNK_READ;

		from = max(first, in->file_size - min(tail, in->file_size));
		chunks.next_index = 0;
		err = input_seek(in, from);
		while (!err && !(err = chunks_next(&chunks, &result)) && result < CHUNK_WAIT)
			note_last_time(&chunks.records, &scratch, time);
	}
	return err;
}
