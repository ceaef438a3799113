// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/typed_time.h"

#include <ctype.h>
#include <errno.h>

#include "base/calendar_words.h"
#include "base/slice.h"
#include "base/span.h"
#include "base/times.h"

#define LONGEST 128
#define FORMS \
	"03:00, -10m, yesterday, '2026-12-29 03:00', +90s from the start, end-90s, or monotonic seconds (812.25)"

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
	if (dated && day.tm_year == YEAR_NOT_GIVEN) {
		typed->form = TIME_OF_YEAR;
		typed->month = day.tm_mon;
		typed->day = day.tm_mday;
	}
	if (typed->form == TIME_DATED)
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

static bool has_year_last(const char *text)
{
	int end = 0;

	sscanf(text, " %*2[0-9]%*1[./-]%*2[0-9]%*1[./-]%*[0-9]%n", &end);
	return end;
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
	if (has_year_last(text))
		return error_new(
			EINVAL,
			"'%s' is not a time: day and month could be either way round; put the year first, as in 2026-12-29",
			text);
	return error_new(EINVAL, "'%s' is not a time; use a form like " FORMS, text);
}

struct error *typed_time_find_day(const struct typed_time *typed, u64 first, u64 last, u64 *found)
{
	u64 since_midnight = typed->ns, least = UINT64_MAX;
	int count = 0;

	for (int step = 1; step >= -2; step--) {
		bool yearly = typed->form == TIME_OF_YEAR;
		struct tm day = day_near(&typed->zone, last, yearly ? 0 : step);
		u64 time = 0, distance;
		int times;

		if (yearly) {
			day.tm_year += step;
			day.tm_mon = typed->month;
			day.tm_mday = typed->day;
		}
		times = find_on(&typed->zone, day, since_midnight, &time);
		distance = time > last ? time - last : first - min(first, time);
		if (times && distance < least) {
			least = distance;
			count = times;
			*found = time;
		}
	}
	if (!count)
		return error_new(EINVAL, "there is no such date near the input");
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
