/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The descriptor of a live source: readable at a steady beat, and whenever another one is. */
#ifndef NSDUMP_LIVE_TICKER_H
#define NSDUMP_LIVE_TICKER_H

#include "base/error.h"

struct ticker {
	int fd; /* to poll */
	int timer;
	long period;
};

#define TICKER_NONE ((struct ticker){ -1, -1 })

/*
 * @other is the other descriptor, or -1. Unless @steady, it beats only when hurried. Needs
 * ticker_deinit() on failure too.
 */
struct error *ticker_init(struct ticker *ticker, int other, bool steady);
void ticker_deinit(struct ticker *ticker);

/* Forgets the beats so far. */
void ticker_clear(struct ticker *ticker);
/* Beats at once. */
void ticker_hurry(struct ticker *ticker);

#endif
