/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running system as a whole stream: from the module, or without it from /proc. */
#ifndef NSDUMP_LIVE_LIVE_H
#define NSDUMP_LIVE_LIVE_H

#include "capture/source.h"
#include "containers/namer.h"

enum live_source {
	LIVE_AUTO,
	LIVE_MODULE,
	LIVE_PROCFS,
};

/* All zeros asks for one statedump, from the module if it can be used. */
struct live_options {
	enum live_source source;
	/* After the statedump, lifecycle events until source_stop(). Needs the module. */
	bool follow;
	/*
	 * With `follow`, accept /proc too. The stream then lacks NSD_STREAM_FOLLOW, lasts until
	 * source_stop() all the same, and has further statedumps in place of events.
	 */
	bool follow_may_poll;
	/* The caller asks for records a few times a second, and need be woken only for events. */
	bool caller_beats;
	/* Leave out the NSD_CONTAINER records, for a caller that adds them itself. */
	bool no_containers;
	/* With `follow`, namer_start_child keeps the runtimes' files from stalling the stream. */
	namer_starter start_namer;
	u32 buffer_size; /* bytes, for each of the module's buffers; 0 for the defaults */
};

/* "auto", "module" or "procfs". */
bool live_source_parse(const char *text, enum live_source *source);

/*
 * When it returns, a following session misses no birth. Falling back to /proc is told by one
 * NSD_NOTE. An error from the module names its cause and cure, and has the code ENOENT (not
 * loaded), EPERM (no permission) or EPROTO (another ABI) where one of these applies.
 *
 * Without `caller_beats`, the descriptor of a following source becomes readable at least every
 * 50 ms, and its horizon moves on.
 */
struct error *live_open(const struct live_options *options, struct source **ret);

#endif
