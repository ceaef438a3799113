/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the records go: a capture on standard output, or named events. */
#ifndef NSDUMP_CMD_READ_SINK_H
#define NSDUMP_CMD_READ_SINK_H

#include "capture/writer.h"
#include "events/writer.h"

struct sink {
	/* One of these two is set. */
	struct capture_writer *capture;
	struct event_writer *events;
	bool to_stdout;
};

static inline struct error *sink_add(struct sink *sink, const struct nsd_header *rec)
{
	return sink->capture ? capture_writer_add(sink->capture, rec) :
			       event_writer_add(sink->events, rec);
}

static inline struct error *sink_flush(struct sink *sink)
{
	return sink->capture ? capture_writer_flush(sink->capture) :
			       event_writer_flush(sink->events);
}

static inline struct error *sink_finish(struct sink *sink)
{
	return sink->capture ? capture_writer_flush(sink->capture) :
			       event_writer_finish(sink->events);
}

static inline void sink_deinit(struct sink *sink)
{
	capture_writer_destroy(sink->capture);
	if (sink->events)
		event_writer_destroy(sink->events);
}

#endif
