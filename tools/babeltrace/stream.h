/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A capture as a babeltrace2 stream: its classes, and its events as messages. */
#ifndef NSDUMP_BABELTRACE_STREAM_H
#define NSDUMP_BABELTRACE_STREAM_H

#include <babeltrace2/babeltrace.h>

#include "base/table.h"
#include "capture/record.h"
#include "events/event.h"

struct stream {
	bt_stream *stream;
	struct table classes; /* struct event_class * -> bt_event_class * */
	struct buf text;
};

/* Needs stream_deinit() on failure too. */
struct error *stream_init(struct stream *stream, bt_self_component *component, const char *name,
			  const struct nsd_stream_start *start);
void stream_deinit(struct stream *stream);

/* Whether babeltrace2, which counts in signed 64-bit nanoseconds, can tell this time. */
bool stream_has_time(const struct stream *stream, u64 timestamp);

/* These give NULL when memory runs out. A loss is dated from @since. */
bt_message *stream_event(struct stream *stream, bt_self_message_iterator *iterator,
			 const struct event *event);
bt_message *stream_loss(struct stream *stream, bt_self_message_iterator *iterator,
			const struct nsd_lost *lost, u64 since);

#endif
