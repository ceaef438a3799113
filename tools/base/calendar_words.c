// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/calendar_words.h"

#include <ctype.h>

#include "base/slice.h"
#include "base/times.h"

bool take_word(const char **text, const char *word)
{
	size_t len = strlen(word);

	if (strncasecmp(*text, word, len) != 0 || isalpha((u8)(*text)[len]))
		return false;
	*text += len;
	return true;
}

static bool take_digits(const char **text, int least, int most, int *value)
{
	int count = 0;

	for (*value = 0; count < most && is_digit((*text)[count]); count++)
		*value = *value * 10 + (*text)[count] - '0';
	if (count >= least)
		*text += count;
	return count >= least;
}

/* The index of the one of @names that is there, whole or as its first three letters; or -1. */
static int take_name(const char **text, const char *const *names, int count)
{
	for (int i = 0; i < count; i++) {
		char brief[] = { names[i][0], names[i][1], names[i][2], 0 };

		if (take_word(text, names[i]) || take_word(text, brief))
			return i;
	}
	return -1;
}

int take_weekday(const char **text)
{
	static const char *const names[] = { "Sunday",	 "Monday", "Tuesday", "Wednesday",
					     "Thursday", "Friday", "Saturday" };
	int day = take_name(text, names, ARRAY_SIZE(names));

	if (day >= 0)
		*text = skip_spaces(*text + (**text == ','));
	return day;
}

static bool take_month(const char **text, struct tm *tm)
{
	static const char *const names[] = { "January",	  "February", "March",	  "April",
					     "May",	  "June",     "July",	  "August",
					     "September", "October",  "November", "December" };

	tm->tm_mon = take_name(text, names, ARRAY_SIZE(names));
	return tm->tm_mon >= 0;
}

static bool take_named_date(const char **text, struct tm *tm)
{
	const char *at = *text, *year;
	bool month_first = take_month(&at, tm);

	at = skip_spaces(at);
	if (!take_digits(&at, 1, 2, &tm->tm_mday) || is_digit(*at) || *at == ':')
		return false;
	if (!month_first) {
		at = skip_spaces(at);
		if (!take_month(&at, tm))
			return false;
	}
	at += *at == ',';
	year = skip_spaces(at);
	if (take_digits(&year, 4, 4, &tm->tm_year)) {
		tm->tm_year -= 1900;
		at = year;
	} else {
		tm->tm_year = YEAR_NOT_GIVEN;
	}
	*text = at;
	return true;
}

bool take_date(const char **text, struct tm *tm)
{
	const char *at = *text;
	char mark;

	if (!take_digits(&at, 4, 4, &tm->tm_year))
		return take_named_date(text, tm);
	mark = *at++;
	if ((mark != '-' && mark != '/') || !take_digits(&at, 1, 2, &tm->tm_mon) || *at++ != mark ||
	    !take_digits(&at, 1, 2, &tm->tm_mday) || is_digit(*at))
		return false;
	tm->tm_year -= 1900;
	tm->tm_mon--;
	*text = at;
	return true;
}

bool take_day_name(const char **text, int *days)
{
	static const char *const names[] = { "yesterday", "today", "tomorrow" };

	for (*days = -1; *days <= 1; ++*days)
		if (take_word(text, names[*days + 1]))
			return true;
	return false;
}

bool take_clock(const char **text, u64 *ns)
{
	int hour, minute = 0, second = 0;
	const char *at = *text, *half;
	u64 fraction = 0, step = NSEC_PER_SEC;
	bool has_minutes, morning;

	if (!take_digits(&at, 1, 2, &hour))
		return false;
	has_minutes = *at == ':';
	if (has_minutes && (at++, !take_digits(&at, 2, 2, &minute)))
		return false;
	if (has_minutes && *at == ':') {
		if (at++, !take_digits(&at, 2, 2, &second))
			return false;
		if (*at == '.' || *at == ',')
			at++, fraction = times_take_fraction(&at, &step);
	}
	half = skip_spaces(at);
	morning = take_word(&half, "am");
	if (morning || take_word(&half, "pm")) {
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + (morning ? 0 : 12);
		at = half;
	} else if (!has_minutes) {
		return false;
	}
	if (hour > 23 || minute > 59 || second > 59)
		return false;
	*ns = (u64)(hour * 3600 + minute * 60 + second) * NSEC_PER_SEC + fraction;
	*text = at;
	return true;
}
