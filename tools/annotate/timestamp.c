// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/timestamp.h"

#include "base/times.h"

#define MINUTE_LEN 16 /* 2026-01-02T03:04 */

u64 unit_by_name(struct slice name)
{
	if (slice_is(name, "s"))
		return NSEC_PER_SEC;
	if (slice_is(name, "ms"))
		return NSEC_PER_MSEC;
	if (slice_is(name, "us") || slice_is(name, "\xc2\xb5s"))
		return NSEC_PER_USEC;
	return slice_is(name, "ns");
}

const char *unit_name(u64 unit)
{
	if (unit == NSEC_PER_SEC)
		return "s";
	return unit == NSEC_PER_MSEC ? "ms" : unit == NSEC_PER_USEC ? "us" : "ns";
}

static bool parse_minute(struct slice minute, struct slice zone, struct date_cache *cache)
{
	char text[sizeof(cache->text)] = "";

	/* Go prints "+0100 CET". */
	zone = slice_trim(zone);
	if (slice_find(zone, " "))
		zone = slice_between(zone.at, slice_find(zone, " "));
	if (slice_is(zone, "UTC") || slice_is(zone, "GMT") || (!zone.len && cache->utc))
		zone = slice_of("Z");
	if (minute.len + zone.len >= sizeof(text) || memchr(minute.at, 0, minute.len))
		return false;
	memcpy(text, minute.at, minute.len);
	memcpy(text + minute.len, zone.at, zone.len);
	if (text[4] == '/' && text[7] == '/')
		text[4] = text[7] = '-';
	if (!memcmp(text, cache->text, sizeof(text)))
		return true;
	*cache->text = '\0';
	if (zone.len && *zone.at == ':')
		return false;
	if (!times_parse_iso(text, &cache->epoch_ns, NULL))
		return false;
	memcpy(cache->text, text, sizeof(text));
	return true;
}

static bool parse_date(struct slice text, struct date_cache *cache, struct timestamp *ts)
{
	struct slice rest = slice_from(text, MINUTE_LEN);
	struct timestamp seconds = { 0 };
	u64 ns = 0, step = NSEC_PER_SEC;

	ts->to_the_minute = !slice_starts(rest, ":");
	if (!ts->to_the_minute) {
		if (count_digits(slice_from(rest, 1)) != 2 || rest.at[1] > '5')
			return false;
		rest = take_digits(slice_from(rest, 1), false, &seconds.value);
		if (has_decimal_mark(rest))
			rest = take_digits(slice_from(rest, 1), true, &seconds.value);
		timestamp_to_ns(&seconds, NSEC_PER_SEC, &ns, &step);
	}
	if (!parse_minute((struct slice){ .at = text.at, .len = MINUTE_LEN }, rest, cache))
		return false;
	ts->value.digits = cache->epoch_ns + ns;
	for (ts->value.exponent = -9; step > 1; step /= 10, ts->value.exponent++)
		ts->value.digits /= 10;
	ts->unit = NSEC_PER_SEC;
	ts->is_date = true;
	ts->is_local = !slice_trim(rest).len;
	return true;
}

/* ISO 8601's basic form, 20260102T030405Z. */
static bool parse_compact_date(struct slice text, struct date_cache *cache, struct timestamp *ts)
{
	const char *at = text.at;
	char copy[2 * NUMBER_MAX];
	int len = snprintf(copy, sizeof(copy), "%.4s-%.2s-%.2sT%.2s:%.2s:%.*s", at, at + 4, at + 6,
			   at + 9, at + 11, (int)(text.len - 13), at + 13);

	return len > MINUTE_LEN && parse_date(slice_of(copy), cache, ts);
}

static bool parse_formatted(struct slice text, bool decimal_comma, struct date_cache *cache,
			    struct timestamp *ts)
{
	char ambiguous = 0, room[NUMBER_MAX];
	struct slice rest;

	*ts = (struct timestamp){ 0 };
	text = number_text(text, room);
	if (!text.len)
		return false;
	if (text.len >= MINUTE_LEN && count_digits(text) == 4 && text.at[13] == ':')
		return parse_date(text, cache, ts);
	if (text.len >= 15 && count_digits(text) == 8 && count_digits(slice_from(text, 9)) == 6 &&
	    text.at[8] == 'T')
		return parse_compact_date(text, cache, ts);
	rest = slice_trim(take_number(text, &ts->value, &ambiguous));
	ts->unit = unit_by_name(rest);
	return (!rest.len || ts->unit) && (ambiguous != ',' || decimal_comma);
}

bool timestamp_parse(struct slice text, bool decimal_comma, struct date_cache *cache,
		     struct timestamp *ts)
{
	struct slice rest;

	/* Nearly every time is plain digits with an optional point. */
	*ts = (struct timestamp){ 0 };
	if (!text.len)
		return false;
	rest = take_digits(text, false, &ts->value);
	if (rest.len < text.len && slice_starts(rest, "."))
		rest = take_digits(slice_from(rest, 1), true, &ts->value);
	if (text.len <= NUMBER_MAX && !rest.len)
		return true;
	return parse_formatted(text, decimal_comma, cache, ts);
}

bool timestamp_to_ns(const struct timestamp *ts, u64 unit, u64 *ns, u64 *step)
{
	u64 digits = ts->value.digits;
	int exponent = ts->value.exponent;

	for (; exponent < 0 && unit > 1; exponent++)
		unit /= 10;
	for (; exponent < 0; exponent++)
		digits /= 10;
	for (; exponent > 0; exponent--)
		if (__builtin_mul_overflow(unit, 10, &unit))
			return false;
	*step = ts->to_the_minute ? 60 * NSEC_PER_SEC : unit;
	return !__builtin_mul_overflow(digits, unit, ns) && *ns <= INT64_MAX && unit <= INT64_MAX;
}
