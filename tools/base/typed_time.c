// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/typed_time.h"

#include <ctype.h>
#include <errno.h>

#include "base/slice.h"
#include "base/span.h"
#include "base/times.h"

#define LONGEST 128
#define FORMS \
	"03:00, -10m, yesterday, '2026-12-29 03:00', +90s from the start, end-90s, or monotonic seconds (812.25)"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

static bool take_word(const char **text, const char *word)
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

/* From 0 for Sunday, or -1. */
static int take_weekday(const char **text)
{
	static const char *const names[] = { "Sunday",	 "Monday", "Tuesday", "Wednesday",
					     "Thursday", "Friday", "Saturday" };

	for (int day = 0; day < 7; day++) {
		char brief[] = { names[day][0], names[day][1], names[day][2], 0 };

		if (take_word(text, names[day]) || take_word(text, brief)) {
			*text = skip_spaces(*text + (**text == ','));
			return day;
		}
	}
	return -1;
}

/* The year comes first: the order of day and month is not for us to guess. */
static bool take_date(const char **text, struct tm *tm)
{
	const char *at = *text;
	char mark;

	if (!take_digits(&at, 4, 4, &tm->tm_year))
		return false;
	mark = *at++;
	if ((mark != '-' && mark != '/') || !take_digits(&at, 1, 2, &tm->tm_mon) || *at++ != mark ||
	    !take_digits(&at, 1, 2, &tm->tm_mday) || is_digit(*at))
		return false;
	tm->tm_year -= 1900;
	tm->tm_mon--;
	*text = at;
	return true;
}

static bool take_day_name(const char **text, int *days)
{
	static const char *const names[] = { "yesterday", "today", "tomorrow" };

	for (*days = -1; *days <= 1; ++*days)
		if (take_word(text, names[*days + 1]))
			return true;
	return false;
}

/* 3:00, 03:00:05.25 or 3 pm, as nanoseconds since midnight. */
static bool take_clock(const char **text, u64 *ns)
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

/* Noon of that day, in a struct that has no zone. */
static struct tm day_near(const struct zone *zone, u64 epoch_ns, int days)
{
	struct tm tm = zone_clock(zone, (time_t)(epoch_ns / NSEC_PER_SEC));

	tm.tm_mday += days;
	tm.tm_hour = 12;
	timegm(&tm);
	return tm;
}

/* Like zone_find(). */
static int find_on(const struct zone *zone, struct tm day, u64 since_midnight, u64 *epoch_ns)
{
	int seconds = (int)(since_midnight / NSEC_PER_SEC), count;
	time_t found = 0;

	day.tm_hour = seconds / 3600;
	day.tm_min = seconds / 60 % 60;
	day.tm_sec = seconds % 60;
	count = zone_find(zone, &day, &found);
	if (found < 0 || found >= (time_t)(INT64_MAX / NSEC_PER_SEC))
		return 0;
	*epoch_ns = (u64)found * NSEC_PER_SEC + since_midnight % NSEC_PER_SEC;
	return count;
}

static struct error *shown_twice(void)
{
	return error_new(
		EINVAL,
		"the clocks showed that time twice, as they were put back; add the offset from UTC, as in 02:30+01:00");
}

static struct error *settle_date(struct typed_time *typed, struct tm day, bool has_clock,
				 int weekday)
{
	u64 since_midnight = typed->ns;
	int count = find_on(&typed->zone, day, since_midnight, &typed->ns);

	/* Where the clocks change at midnight, a day can begin at one. */
	if (!count && !has_clock)
		count = find_on(&typed->zone, day, 3600 * NSEC_PER_SEC, &typed->ns);
	if (count == 2)
		return shown_twice();
	if (!count)
		return error_new(
			EINVAL,
			"there is no such date from 1970 to 2261, or the clocks skipped that time");
	if (weekday >= 0 && day_near(&typed->zone, typed->ns, 0).tm_wday != weekday)
		return error_new(EINVAL, "that date is on another day of the week");
	return NULL;
}

/* False if @text is not of this kind at all. */
static bool parse_calendar(const char *text, u64 now, struct typed_time *typed, struct error **err)
{
	int weekday = take_weekday(&text), days;
	struct tm day = { 0 };
	bool named = take_day_name(&text, &days), dated = named || take_date(&text, &day);
	const char *clock = skip_spaces(text);
	bool has_clock;

	if (dated && toupper((u8)*text) == 'T' && is_digit(text[1])) {
		typed->separator = 'T';
		clock++;
	}
	has_clock = take_clock(&clock, &typed->ns);
	text = has_clock ? clock : text;
	if ((!dated && (!has_clock || weekday >= 0)) || (!has_clock && *text && *text != ' '))
		return false;
	if (*text && !zone_parse(skip_spaces(text), &typed->zone)) {
		if (*text != ' ' || !isalpha((u8)*skip_spaces(text)))
			return false;
		*err = error_new(
			EINVAL,
			"the time zone is not known; use UTC, an offset such as +02:00, or a name such as Europe/Berlin");
		return true;
	}
	snprintf(typed->zone_text, sizeof(typed->zone_text), "%s%s", *text == ' ' ? " " : "",
		 skip_spaces(text));
	typed->form = dated ? TIME_DATED : TIME_OF_DAY;
	if (dated)
		*err = settle_date(typed, named ? day_near(&typed->zone, now, days) : day,
				   has_clock, weekday);
	return true;
}

static bool parse_ago(char *text, u64 *span)
{
	size_t len = strlen(text);

	*span = 0;
	if (len > 4 && !strcasecmp(text + len - 4, " ago")) {
		text[len - 4] = '\0';
		return span_parse(text, span);
	}
	/* As docker logs and kubectl take it. A number by itself does not come here. */
	if (is_digit(*text))
		return isalpha((u8)text[len - 1]) && span_parse(text, span);
	if (!strncasecmp(text, "now", 3) && !*(text += 3))
		return true;
	return *skip_spaces(text) == '-' && span_parse(skip_spaces(text) + 1, span);
}

static bool parse_number(char *text, u64 now, struct typed_time *typed)
{
	const char *rest = text;

	if (*text == '+' || take_word(&rest, "start")) {
		rest = skip_spaces(rest);
		typed->form = TIME_FROM_START;
		return !*rest || (*rest == '+' && span_parse(rest + 1, &typed->ns));
	}
	if (take_word(&rest, "end")) {
		rest = skip_spaces(rest);
		typed->form = TIME_FROM_END;
		return !*rest || (*rest == '-' && span_parse(rest + 1, &typed->ns));
	}
	typed->form = *text == '@' ? TIME_EPOCH : TIME_SECONDS;
	if (times_parse_decimal(text + (*text == '@'), NSEC_PER_SEC, &typed->ns, NULL))
		return typed->ns <= INT64_MAX;
	typed->form = TIME_DATED;
	if (times_parse_iso(text, &typed->ns, NULL))
		return typed->ns <= INT64_MAX;
	typed->form = TIME_AGO;
	if (!parse_ago(text, &typed->ns))
		return false;
	typed->ns = now - min(now, typed->ns);
	return true;
}

/* What is pasted from a page or a chat has other spaces and dashes. False if it is too long. */
static bool make_plain(const char *text, char plain[LONGEST])
{
	static const struct {
		const char *from;
		char to;
	} marks[] = {
		{ "\t", ' ' },		 { "\r", ' ' },		  { "\n", ' ' },
		{ "\xc2\xa0", ' ' },	 { "\xe2\x80\xaf", ' ' }, { "\xe2\x88\x92", '-' },
		{ "\xe2\x80\x93", '-' },
	};
	size_t len = 0;

	for (; *text && len < LONGEST - 1; text++) {
		plain[len] = *text;
		for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
			if (strncmp(text, marks[i].from, strlen(marks[i].from)) != 0)
				continue;
			plain[len] = marks[i].to;
			text += strlen(marks[i].from) - 1;
			break;
		}
		len += len || plain[0] != ' ';
	}
	while (len && plain[len - 1] == ' ')
		len--;
	plain[len] = '\0';
	return !*text;
}

struct error *typed_time_parse(const char *text, u64 now, struct typed_time *typed)
{
	struct error *err = NULL;
	char plain[LONGEST];

	*typed = (struct typed_time){ .separator = ' ' };
	if (make_plain(text, plain)) {
		if (parse_calendar(plain, now, typed, &err))
			return error_wrap(err, "'%s'", text);
		*typed = (struct typed_time){ .separator = ' ' };
		if (parse_number(plain, now, typed))
			return NULL;
	}
	return error_new(EINVAL, "'%s' is not a time; use a form like " FORMS, text);
}

struct error *typed_time_find_day(const struct typed_time *typed, u64 first, u64 last, u64 *found)
{
	u64 least = UINT64_MAX;
	int count = 0;

	for (int days = 1; days >= -2; days--) {
		u64 time = 0, distance;
		int times =
			find_on(&typed->zone, day_near(&typed->zone, last, days), typed->ns, &time);

		distance = time > last ? time - last : first - min(first, time);
		if (times && distance < least) {
			least = distance;
			count = times;
			*found = time;
		}
	}
	if (!count)
		return error_new(EINVAL, "the input's wall clock is not between 1970 and 2261");
	return count == 2 ? shown_twice() : NULL;
}

void typed_time_add(struct buf *buf, const struct typed_time *like, u64 epoch_ns, u64 now)
{
	struct tm tm = zone_clock(&like->zone, (time_t)(epoch_ns / NSEC_PER_SEC));
	struct tm today = day_near(&like->zone, now, 0);

	if (like->form == TIME_EPOCH) {
		buf_add_char(buf, '@');
		times_add_seconds(buf, epoch_ns);
		return;
	}
	if (like->form == TIME_AGO && epoch_ns <= now) {
		buf_add_char(buf, '-');
		span_add(buf, now - epoch_ns);
		return;
	}
	if (like->form != TIME_OF_DAY || tm.tm_yday != today.tm_yday || tm.tm_year != today.tm_year)
		buf_printf(buf, "%04d-%02d-%02d%c", tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday,
			   like->separator);
	buf_printf(buf, "%02d:%02d:%02d.%03llu%s", tm.tm_hour, tm.tm_min, tm.tm_sec,
		   epoch_ns % NSEC_PER_SEC / NSEC_PER_MSEC, like->zone_text);
	if (tm.tm_zone)
		buf_printf(buf, " %s", tm.tm_zone);
}
