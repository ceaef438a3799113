/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_CMD_READ_PUMP_H
#define NSDUMP_CMD_READ_PUMP_H

#include "base/output.h"
#include "capture/source.h"
#include "capture/writer.h"
#include "events/ctf.h"
#include "events/view.h"

/* Where the records go: a capture on standard output, or named events. */
struct read_target {
	/* One of these three is set. */
	struct capture_writer *capture;
	struct ctf_writer *ctf;
	void (*add_line)(struct buf *buf, const struct event *event);

	struct event_view view;
	struct output lines;
	bool to_stdout;
};

/* Moves the whole stream and finishes the target. Tells the user its notes and losses. */
struct error *pump(struct source *source, struct read_target *target, bool live);

#endif
