/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ids, times and field names, as programs and spreadsheets write them. */
#ifndef NSDUMP_ANNOTATE_VALUES_H
#define NSDUMP_ANNOTATE_VALUES_H

#include "base/slice.h"

/* A time whose unit and clock may not be known yet: digits * 10^exponent units. */
struct stamp {
	u64 digits;
	int exponent;
	u64 unit; /* in nanoseconds, if the text names it; else 0 */
	bool is_date; /* and so since the epoch, in seconds */
	bool to_the_minute;
};

/* The last minute that was parsed, since converting a date is slow. All zeros is empty. */
struct date_cache {
	char text[48];
	u64 epoch_ns;
};

bool parse_row_id(struct slice text, s32 *id);

/* @decimal_comma: "1,234" is a fraction. Otherwise it could be either, and is refused. */
bool parse_stamp(struct slice text, bool decimal_comma, struct date_cache *cache,
		 struct stamp *stamp);

/* @step gets the nanoseconds that the last digit stands for, at least 1. False if it is too large. */
bool stamp_to_ns(const struct stamp *stamp, u64 unit, u64 *ns, u64 *step);

/* The nanoseconds of "s", "ms", "us" or "ns"; else 0. */
u64 unit_by_name(struct slice name);

/* 2 for the same name, 1 if only case, spaces, "_" and "-" differ, else 0. */
int name_likeness(struct slice name, struct slice wanted);

#endif
