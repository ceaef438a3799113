/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pieces of a typed date, in English and in any case. Each moves *@text past what it takes. */
#ifndef NSDUMP_BASE_CALENDAR_WORDS_H
#define NSDUMP_BASE_CALENDAR_WORDS_H

#include <limits.h>
#include <string.h>
#include <time.h>

#include "base/util.h"

#define YEAR_NOT_GIVEN INT_MIN

static inline const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

bool take_word(const char **text, const char *word);
/* From 0 for Sunday, or -1. */
int take_weekday(const char **text);
/*
 * 2026-12-29, "29 Dec 2026" or "Dec 29", which gives YEAR_NOT_GIVEN. In numbers the year comes
 * first: the order of day and month is not for us to guess.
 */
bool take_date(const char **text, struct tm *tm);
/* yesterday, today or tomorrow, as -1, 0 or 1. */
bool take_day_name(const char **text, int *days);
/* 3:00, 03:00:05.25 or 3 pm, as nanoseconds since midnight. */
bool take_clock(const char **text, u64 *ns);

#endif
