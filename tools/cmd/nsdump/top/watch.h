/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The running system as one interval after another, in bounded memory. The recorder, the model and
 * the symbolizer all keep something of what has ended. When that has piled up, a new recorder and
 * window start beside the old ones, and take over at the end of an interval, so that no moment is
 * missed or counted twice.
 */
#ifndef NSDUMP_CMD_NSDUMP_TOP_WATCH_H
#define NSDUMP_CMD_NSDUMP_TOP_WATCH_H

#include "cmd/nsdump/top/window.h"
#include "record/recorder.h"

struct top_feed {
	struct recorder *recorder;
	struct top_window *window;
	u64 began; /* its first interval; 0 while it is starting */
	u64 usual_size; /* of the window, once it had the programs that were busy; or 0 */
};

/* Set the first two, and zero the rest. */
struct top_watch {
	struct record_options options;
	struct top_settings settings;
	struct top_feed current, next;
};

/*
 * Does what there is to do, and waits a tenth of a second at most, or until @wake_fd is readable.
 * The empty @interval gets one if it has ended.
 */
struct error *top_watch_step(struct top_watch *watch, int wake_fd, struct top_interval *interval);
void top_watch_deinit(struct top_watch *watch);

#endif
