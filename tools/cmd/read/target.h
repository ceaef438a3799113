/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the records go: a capture on standard output, or named events. */
#ifndef NSDUMP_CMD_READ_TARGET_H
#define NSDUMP_CMD_READ_TARGET_H

#include "capture/writer.h"
#include "events/writer.h"

struct read_target {
	/* One of these two is set. */
	struct capture_writer *capture;
	struct event_writer *events;
	bool to_stdout;
};

static inline struct error *target_add(struct read_target *target, const struct nsd_header *rec)
{
	return target->capture ? capture_writer_add(target->capture, rec) :
				 event_writer_add(target->events, rec);
}

static inline struct error *target_flush(struct read_target *target)
{
	return target->capture ? capture_writer_flush(target->capture) :
				 event_writer_flush(target->events);
}

static inline struct error *target_finish(struct read_target *target)
{
	return target->capture ? capture_writer_flush(target->capture) :
				 event_writer_finish(target->events);
}

static inline void target_deinit(struct read_target *target)
{
	capture_writer_destroy(target->capture);
	if (target->events)
		event_writer_destroy(target->events);
}

#endif
