// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/times.h"

#include "base/slice.h"
#include "base/zone.h"

u64 times_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (u64)timespec_ns(now);
}

u64 times_take_fraction(const char **text, u64 *step)
{
	u64 ns = 0;

	for (; is_digit(**text); (*text)++) {
		if (*step >= 10) {
			*step /= 10;
			ns += (u64)(**text - '0') * *step;
		}
	}
	return ns;
}

bool times_parse_decimal(const char *text, u64 unit, u64 *ns, u64 *step)
{
	u64 sum = 0;

	if (!is_digit(text[*text == '.']))
		return false;
	for (; is_digit(*text); text++)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *text - '0', &sum))
			return false;
	if (__builtin_mul_overflow(sum, unit, &sum))
		return false;
	if (*text == '.') {
		text++;
		if (__builtin_add_overflow(sum, times_take_fraction(&text, &unit), &sum))
			return false;
	}
	*ns = sum;
	if (step)
		*step = unit;
	return !*text;
}

static bool take_char(const char **text, char c)
{
	if (**text != c)
		return false;
	(*text)++;
	return true;
}

/* An optional @separator, and then exactly @count digits. */
static bool take_number(const char **text, char separator, int count, int *value)
{
	const char *at = *text + (separator && **text == separator);
	int sum = 0;

	for (; count; count--, at++) {
		if (!is_digit(*at))
			return false;
		sum = sum * 10 + *at - '0';
	}
	*text = at;
	*value = sum;
	return true;
}

static bool parse_zone(const char *text, int *seconds)
{
	int sign = *text == '-' ? -1 : 1;
	int hours = 0, minutes = 0;

	if (take_char(&text, '+') || take_char(&text, '-')) {
		if (!take_number(&text, 0, 2, &hours))
			return false;
		take_number(&text, ':', 2, &minutes);
	} else if (!take_char(&text, 'Z') && !take_char(&text, 'z')) {
		return false;
	}
	*seconds = sign * (hours * 3600 + minutes * 60);
	return !*text && hours < 24 && minutes < 60;
}

bool times_parse_iso(const char *text, u64 *ns, u64 *step)
{
	u64 unit = 60 * NSEC_PER_SEC, fraction = 0;
	struct tm tm = { 0 };
	struct zone zone = { 0 };
	time_t seconds = 0;

	if (!take_number(&text, 0, 4, &tm.tm_year) || !take_number(&text, '-', 2, &tm.tm_mon) ||
	    !take_number(&text, '-', 2, &tm.tm_mday) ||
	    !(take_char(&text, 'T') || take_char(&text, 't') || take_char(&text, ' ')) ||
	    !take_number(&text, 0, 2, &tm.tm_hour) || !take_number(&text, ':', 2, &tm.tm_min))
		return false;
	tm.tm_year -= 1900;
	tm.tm_mon--;
	if (take_number(&text, ':', 2, &tm.tm_sec)) {
		unit = NSEC_PER_SEC;
		if (take_char(&text, '.') || take_char(&text, ','))
			fraction = times_take_fraction(&text, &unit);
	}
	take_char(&text, ' ');
	zone.fixed = *text;
	if ((zone.fixed && !parse_zone(text, &zone.offset)) ||
	    zone_find(&zone, &tm, &seconds) != 1 || seconds < 0)
		return false;
	if (step)
		*step = unit;
	return !__builtin_mul_overflow(seconds, NSEC_PER_SEC, ns) &&
	       !__builtin_add_overflow(*ns, fraction, ns);
}

void times_add_iso(struct buf *buf, u64 epoch_ns)
{
	time_t seconds = (time_t)(epoch_ns / NSEC_PER_SEC);
	struct tm tm = { 0 };

	gmtime_r(&seconds, &tm);
	buf_printf(buf, "%04d-%02d-%02dT%02d:%02d:%02d.%09lluZ", tm.tm_year + 1900, tm.tm_mon + 1,
		   tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec, epoch_ns % NSEC_PER_SEC);
}

void times_add_seconds(struct buf *buf, u64 ns)
{
	buf_printf(buf, "%llu.%06llu", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC / NSEC_PER_USEC);
}
