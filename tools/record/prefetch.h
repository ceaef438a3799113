/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a live source ahead into memory. A merge takes a record only once the others have passed
 * its time, and a statedump is stamped as it is read: without this it would advance a few records
 * at each beat.
 */
#ifndef NSDUMP_RECORD_PREFETCH_H
#define NSDUMP_RECORD_PREFETCH_H

#include "capture/source.h"

/* Embedded in its owner, which destroys it with prefetch_deinit() alone. All zeros is harmless. */
struct prefetch {
	struct source source; /* gives only what prefetch_pump() has fetched */
	struct source *inner;
	struct record_queue queue;
	struct buf current;
	u64 fetched_until;
	u64 last_time; /* of the last record that was fetched */
	/* Optional: sees each record as it is fetched, and may change it. */
	void (*preview)(void *context, struct nsd_header *rec);
	void *context;
	bool abrupt; /* on a stop, end at once, and do not wait for what @inner would add */
	bool cut;
};

/* Takes @inner over. */
void prefetch_init(struct prefetch *prefetch, struct source *inner);
void prefetch_deinit(struct prefetch *prefetch);

/* Works for a few milliseconds at most, and sets *@more if it had to leave some. */
struct error *prefetch_pump(struct prefetch *prefetch, bool *more);
/* What to poll, or -1. */
int prefetch_fd(const struct prefetch *prefetch);

#endif
