/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running system as a whole stream: from the module, or without it from BPF or /proc. */
#ifndef NSDUMP_LIVE_LIVE_H
#define NSDUMP_LIVE_LIVE_H

#include "capture/source.h"
#include "containers/namer.h"
#include "live/session.h"

/* All zeros asks for one statedump, from the best source that can be used. */
struct live_options {
	const struct live_source *source; /* NULL for the first that works */
	/* After the statedump, lifecycle events until source_stop(). Needs a source of them. */
	bool follow;
	/*
	 * With `follow`, accept any source. The stream may then lack NSD_STREAM_FOLLOW, last until
	 * source_stop() all the same, and have further statedumps in place of events.
	 */
	bool follow_may_poll;
	/* The caller asks for records a few times a second, and need be woken only for events. */
	bool caller_beats;
	/* Leave out the NSD_CONTAINER records, for a caller that adds them itself. */
	bool no_containers;
	/* With `follow`, an NSD_CMDLINE after each exec, or a note that says why not. */
	bool cmdlines;
	/* With `follow`, namer_start_child keeps the runtimes' files from stalling the stream. */
	namer_starter start_namer;
	u64 dump_period; /* with `follow`, a statedump at least so often, in nanoseconds; or 0 */
	u32 buffer_size; /* bytes, for each of the kernel's buffers; 0 for the defaults */
};

/* A source's name, or "auto" for NULL. */
bool live_source_parse(const char *text, const struct live_source **source);
/* The source of a stream of this enum nsd_source. NULL if it was imported. */
const struct live_source *live_source_of(u32 kind);

/*
 * When it returns, a following session misses no birth. A fallback is told by one
 * NSD_NOTE. An error from the module names its cause and cure, and has the code ENOENT (not
 * loaded), EPERM (no permission) or EPROTO (another ABI) where one of these applies.
 *
 * Without `caller_beats`, the descriptor of a following source becomes readable at least every
 * 50 ms, and its horizon moves on.
 */
struct error *live_open(const struct live_options *options, struct source **ret);

#endif
