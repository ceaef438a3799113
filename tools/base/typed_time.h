/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A time as a person typed it in an option, before an input gives it a meaning. */
#ifndef NSDUMP_BASE_TYPED_TIME_H
#define NSDUMP_BASE_TYPED_TIME_H

#include "base/buf.h"
#include "base/error.h"
#include "base/zone.h"

enum time_form {
	TIME_SECONDS, /* 812.25 */
	TIME_FROM_START, /* +90s */
	TIME_FROM_END, /* end-90s */
	/* The rest are on the wall clock. */
	TIME_AGO, /* -10m, "10 min ago", now */
	TIME_EPOCH, /* @1798513200 */
	TIME_DATED, /* "2026-12-29 03:00", yesterday */
	TIME_OF_DAY, /* 03:00 */
	TIME_OF_YEAR, /* "Dec 29 03:00", as logs have it */
};

struct typed_time {
	enum time_form form;
	/* A span for the first three forms, since midnight for the last two, else since the epoch. */
	u64 ns;
	int month, day; /* with TIME_OF_YEAR, as in struct tm */
	struct zone zone;
	char zone_text[68]; /* as typed, with the space before it */
	char separator; /* between date and time */
};

/* @now is nanoseconds since the epoch. */
struct error *typed_time_parse(const char *text, u64 now, struct typed_time *typed);

/*
 * When the clock shows the TIME_OF_DAY or TIME_OF_YEAR @typed: the last time from @first to @last, or else the
 * nearest. All are nanoseconds since the epoch.
 */
struct error *typed_time_find_day(const struct typed_time *typed, u64 first, u64 last, u64 *found);

/* @epoch_ns in the form of @like, which is on the wall clock. */
void typed_time_add(struct buf *buf, const struct typed_time *like, u64 epoch_ns, u64 now);

#endif
