/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where all parts of the recorder put their records. The first error sticks, and stops the rest. */
#ifndef NSDUMP_RECORD_SINK_H
#define NSDUMP_RECORD_SINK_H

#include "capture/writer.h"

struct sink {
	struct capture_writer *writer;
	struct error *error;
	u64 now; /* how far the stream has come: the time for records that the recorder adds */
	u64 last_file_id;
	u64 max_size; /* 0 for no limit */
	bool closing; /* the room kept for the last records may be used */
	bool overflowed; /* something did not fit */
	u64 dropped_samples;
	u64 dropped_events;
	void (*tell)(const char *note); /* gets each note too */
	struct buf scratch;
};

void sink_deinit(struct sink *sink);
/* Takes @err over. NULL is no failure. */
void sink_fail(struct sink *sink, struct error *err);

/* False if the record was not written. */
bool sink_put(struct sink *sink, const struct nsd_header *rec);
void sink_flush(struct sink *sink);
/* Whether so little room is left that the rest should go to names. */
bool sink_nearly_full(struct sink *sink);

/* Builds one record at a time, as in capture/record.h. */
void sink_begin(struct sink *sink, enum nsd_record_id id);
struct nsd_span sink_bytes(struct sink *sink, const void *data, size_t size);
struct nsd_span sink_text(struct sink *sink, const char *text);
bool sink_end(struct sink *sink, const void *fixed);

void sink_note(struct sink *sink, const char *fmt, ...) PRINTF(2, 3);

static inline u64 sink_new_file_id(struct sink *sink)
{
	return ++sink->last_file_id;
}

/* A piece of a file's data, of at most SINK_PIECE bytes. */
#define SINK_PIECE ((size_t)256 << 10)
bool sink_piece(struct sink *sink, u64 file_id, u64 offset, const void *data, size_t size);

#endif
