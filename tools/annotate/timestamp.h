/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times, as programs and spreadsheets write them. */
#ifndef NSDUMP_ANNOTATE_TIMESTAMP_H
#define NSDUMP_ANNOTATE_TIMESTAMP_H

#include "annotate/numbers.h"

/* A time whose unit and clock may not be known yet. */
struct timestamp {
	struct number value;
	u64 unit; /* in nanoseconds, if the text names it; else 0 */
	bool is_date; /* and so since the epoch, in seconds */
	bool is_local; /* a date without a zone */
	bool to_the_minute;
};

/* The last minute that was parsed, since converting a date is slow. All zeros is empty. */
struct date_cache {
	char text[48];
	u64 epoch_ns;
	bool utc; /* take dates without a zone as UTC, not as local time */
};

/* @decimal_comma: "1,234" is a fraction. Otherwise it could be either, and is refused. */
bool timestamp_parse(struct slice text, bool decimal_comma, struct date_cache *cache,
		     struct timestamp *ts);

/* @step gets the nanoseconds that the last digit stands for, at least 1. False if it is too large. */
bool timestamp_to_ns(const struct timestamp *ts, u64 unit, u64 *ns, u64 *step);

/* The nanoseconds of "s", "ms", "us" or "ns"; else 0. */
u64 unit_by_name(struct slice name);
const char *unit_name(u64 unit);

#endif
