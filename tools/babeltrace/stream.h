/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A capture as a babeltrace2 stream: its classes, and its events as messages. */
#ifndef NSDUMP_BABELTRACE_STREAM_H
#define NSDUMP_BABELTRACE_STREAM_H

#include <babeltrace2/babeltrace.h>

#include "base/table.h"
#include "events/view.h"

/* All zeros is a new one, once the first two are set. */
struct stream {
	bt_self_message_iterator *iterator;
	const char *name;

	/* Private. */
	struct event_view view;
	bt_stream *stream;
	bt_packet *packet; /* NULL outside the stream */
	struct table classes; /* struct event_class * -> bt_event_class * */
	struct buf text;
	VEC(bt_message *) queue; /* these go before the record's events */
	size_t nr_taken;
	u64 time;
	bool after_loss;
	bool failed;
};

void stream_deinit(struct stream *stream);

/*
 * Starts on a record, once stream_next() has run dry. The start record comes first, and NULL last.
 * @rec must stay valid while its messages are taken.
 */
struct error *stream_set(struct stream *stream, const struct nsd_header *rec);
/* Gives the next message, or NULL. */
struct error *stream_next(struct stream *stream, const bt_message **message);

/* Drops what has not been taken, to begin again. */
void stream_rewind(struct stream *stream);

#endif
