// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sink.h"

#include <stdarg.h>

/* For the counts of losses, the last notes and the end record. */
#define CLOSING_ROOM 2048
#define CHUNK_OVERHEAD 64

void sink_deinit(struct sink *sink)
{
	capture_writer_destroy(sink->writer);
	error_free(sink->error);
	buf_deinit(&sink->scratch);
}

void sink_fail(struct sink *sink, struct error *err)
{
	sink->error = error_first(sink->error, err);
}

void sink_flush(struct sink *sink)
{
	if (!sink->error)
		sink->error = capture_writer_flush(sink->writer);
}

/* What is pending counts at its full size, so only a flush tells the truth. */
static bool has_room(struct sink *sink, u64 size)
{
	if (!sink->max_size)
		return true;
	if (capture_writer_size(sink->writer) + capture_writer_pending(sink->writer) + size <=
	    sink->max_size)
		return true;
	sink_flush(sink);
	return capture_writer_size(sink->writer) + size <= sink->max_size;
}

bool sink_nearly_full(struct sink *sink)
{
	return sink->overflowed ||
	       (sink->max_size && capture_writer_size(sink->writer) > sink->max_size / 8 * 7);
}

bool sink_put(struct sink *sink, const struct nsd_header *rec)
{
	if (rec->id == NSD_NOTE && sink->tell)
		sink->tell(record_text(rec, record_as(rec, nsd_note)->text));
	if (!has_room(sink, rec->size + CHUNK_OVERHEAD + (sink->closing ? 0 : CLOSING_ROOM))) {
		/* A file's record tells of its own lost data. */
		sink->overflowed |= rec->id != NSD_FILE_DATA;
		sink->dropped_samples += rec->id == NSD_SAMPLE;
		sink->dropped_events += !!record_task(rec);
		return false;
	}
	/* A sample must not outlast the mapping or the exec that did not fit. */
	if (sink->overflowed && rec->id == NSD_SAMPLE) {
		sink->dropped_samples++;
		return false;
	}
	if (!sink->error)
		sink->error = capture_writer_add(sink->writer, rec);
	return !sink->error;
}

void sink_begin(struct sink *sink, enum nsd_record_id id)
{
	sink->scratch.len = 0;
	record_begin(&sink->scratch, id);
}

struct nsd_span sink_bytes(struct sink *sink, const void *data, size_t size)
{
	return record_add_bytes(&sink->scratch, 0, data, size);
}

struct nsd_span sink_text(struct sink *sink, const char *text)
{
	return record_add_text(&sink->scratch, 0, text);
}

bool sink_end(struct sink *sink, const void *fixed)
{
	const struct nsd_header *rec = record_end(&sink->scratch, 0, fixed, sink->now);

	if (!rec)
		sink_fail(sink, error_oom());
	return rec && sink_put(sink, rec);
}

void sink_note(struct sink *sink, const char *fmt, ...)
{
	char text[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	sink_begin(sink, NSD_NOTE);
	sink_end(sink, &(struct nsd_note){ .text = sink_text(sink, text) });
}

bool sink_piece(struct sink *sink, u64 file_id, u64 offset, const void *data, size_t size)
{
	struct nsd_file_data piece = { .file_id = file_id, .offset = offset };

	sink_begin(sink, NSD_FILE_DATA);
	piece.data = sink_bytes(sink, data, size);
	return sink_end(sink, &piece);
}
