/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times as people write them. */
#ifndef NSDUMP_BASE_TIMES_H
#define NSDUMP_BASE_TIMES_H

#include <time.h>

#include "base/buf.h"

/* Nanoseconds on @clock as this process sees it, time namespace included. */
u64 times_now(clockid_t clock);

/* The digits after a decimal mark. @step comes in as the unit, and leaves as the last digit's. */
u64 times_take_fraction(const char **text, u64 *step);

/*
 * A decimal number of units of @unit nanoseconds, such as "812.25", without rounding through a
 * double. @step, if not NULL, gets the nanoseconds that the last digit stands for, at least 1.
 */
bool times_parse_decimal(const char *text, u64 unit, u64 *ns, u64 *step);

/*
 * ISO 8601 to nanoseconds since the epoch: a date, T or a space, a time with optional seconds and
 * fraction, and an optional zone. Without a zone it is local time, and one that is skipped or
 * repeated by a clock change is refused.
 */
bool times_parse_iso(const char *text, u64 *ns, u64 *step);

void times_add_iso(struct buf *buf, u64 epoch_ns); /* 2026-01-02T03:04:05.678901234Z */
void times_add_seconds(struct buf *buf, u64 ns); /* 812.250000, as perf prints it */

static inline s64 timespec_ns(struct timespec time)
{
	return (s64)((u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec);
}

#endif
