// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/stamps.h"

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

static bool parse_date(struct slice text, struct date_cache *cache, struct stamp *stamp)
{
	struct slice rest = slice_from(text, MINUTE_LEN);
	struct stamp seconds = { 0 };
	u64 ns = 0, step = NSEC_PER_SEC;

	stamp->to_the_minute = !slice_starts(rest, ":");
	if (!stamp->to_the_minute) {
		if (count_digits(slice_from(rest, 1)) != 2 || rest.at[1] > '5')
			return false;
		rest = take_digits(slice_from(rest, 1), false, &seconds.value);
		if (is_mark(rest))
			rest = take_digits(slice_from(rest, 1), true, &seconds.value);
		stamp_to_ns(&seconds, NSEC_PER_SEC, &ns, &step);
	}
	if (!parse_minute((struct slice){ .at = text.at, .len = MINUTE_LEN }, rest, cache))
		return false;
	stamp->value.digits = cache->epoch_ns + ns;
	for (stamp->value.exponent = -9; step > 1; step /= 10, stamp->value.exponent++)
		stamp->value.digits /= 10;
	stamp->unit = NSEC_PER_SEC;
	stamp->is_date = true;
	stamp->is_local = !slice_trim(rest).len;
	return true;
}

/* ISO 8601's basic form, 20260102T030405Z. */
static bool parse_compact_date(struct slice text, struct date_cache *cache, struct stamp *stamp)
{
	const char *at = text.at;
	char copy[2 * NUMBER_MAX];
	int len = snprintf(copy, sizeof(copy), "%.4s-%.2s-%.2sT%.2s:%.2s:%.*s", at, at + 4, at + 6,
			   at + 9, at + 11, (int)(text.len - 13), at + 13);

	return len > MINUTE_LEN && parse_date(slice_of(copy), cache, stamp);
}

static bool parse_dressed_stamp(struct slice text, bool decimal_comma, struct date_cache *cache,
				struct stamp *stamp)
{
	char doubt = 0, room[NUMBER_MAX];
	struct slice rest;

	*stamp = (struct stamp){ 0 };
	text = number_text(text, room);
	if (!text.len)
		return false;
	if (text.len >= MINUTE_LEN && count_digits(text) == 4 && text.at[13] == ':')
		return parse_date(text, cache, stamp);
	if (text.len >= 15 && count_digits(text) == 8 && count_digits(slice_from(text, 9)) == 6 &&
	    text.at[8] == 'T')
		return parse_compact_date(text, cache, stamp);
	rest = slice_trim(take_number(text, &stamp->value, &doubt));
	stamp->unit = unit_by_name(rest);
	return (!rest.len || stamp->unit) && (doubt != ',' || decimal_comma);
}

bool parse_stamp(struct slice text, bool decimal_comma, struct date_cache *cache,
		 struct stamp *stamp)
{
	struct slice rest;

	/* Nearly every time is plain digits with an optional point. */
	*stamp = (struct stamp){ 0 };
	if (!text.len)
		return false;
	rest = take_digits(text, false, &stamp->value);
	if (rest.len < text.len && slice_starts(rest, "."))
		rest = take_digits(slice_from(rest, 1), true, &stamp->value);
	if (text.len <= NUMBER_MAX && !rest.len)
		return true;
	return parse_dressed_stamp(text, decimal_comma, cache, stamp);
}

bool stamp_to_ns(const struct stamp *stamp, u64 unit, u64 *ns, u64 *step)
{
	u64 digits = stamp->value.digits;
	int exponent = stamp->value.exponent;

	for (; exponent < 0 && unit > 1; exponent++)
		unit /= 10;
	for (; exponent < 0; exponent++)
		digits /= 10;
	for (; exponent > 0; exponent--)
		if (__builtin_mul_overflow(unit, 10, &unit))
			return false;
	*step = stamp->to_the_minute ? 60 * NSEC_PER_SEC : unit;
	return !__builtin_mul_overflow(digits, unit, ns) && *ns <= INT64_MAX && unit <= INT64_MAX;
}
