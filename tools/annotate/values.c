// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/values.h"

#include "base/times.h"

#define NUMBER_MAX 48
#define MINUTE_LEN 16 /* 2026-01-02T03:04 */
#define GROUP 3

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static size_t count_digits(struct slice text)
{
	size_t count = 0;

	while (count < text.len && is_digit(text.at[count]))
		count++;
	return count;
}

/* A spreadsheet's padding, and its ways of saying "this is text": '12 and ="12". */
static struct slice undress(struct slice text)
{
	text = slice_without(slice_trim(text), "\xc2\xa0");
	if (slice_ends(text, "\xc2\xa0"))
		text.len -= 2;
	if (text.len > 2 && slice_starts(text, "=\"") && slice_ends(text, "\""))
		text = (struct slice){ text.at + 2, text.len - 3 };
	return slice_trim(slice_without(text, "'"));
}

/* Full-width digits and signs, as East Asian keyboards type them. @room has NUMBER_MAX bytes. */
static struct slice narrow(struct slice text, char *room)
{
	size_t len = 0;

	if (!slice_find(text, "\xef\xbc"))
		return text;
	while (text.len && len < NUMBER_MAX) {
		bool wide = text.len >= 3 && slice_starts(text, "\xef\xbc");

		room[len++] = (char)(wide ? text.at[2] - 0x60 : *text.at);
		text = slice_from(text, wide ? 3 : 1);
	}
	return (struct slice){ room, text.len ? 0 : len };
}

static size_t separator_len(struct slice text)
{
	static const char *const separators[] = {
		",", ".", " ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"
	};

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++)
		if (slice_starts(text, separators[i]))
			return strlen(separators[i]);
	return 0;
}

/* Digits past what 64 bits hold are finer than a nanosecond, or far too many. */
static inline struct slice take_digits(struct slice text, bool fraction, struct stamp *number)
{
	u64 digits = number->digits;
	size_t taken = 0, dropped;

	while (taken < text.len && is_digit(text.at[taken]) && digits < UINT64_MAX / 10)
		digits = digits * 10 + (u64)(text.at[taken++] - '0');
	dropped = count_digits(slice_from(text, taken));
	number->digits = digits;
	number->exponent += fraction ? -(int)taken : (int)dropped;
	return slice_from(text, taken + dropped);
}

/* How many groups of three digits, all behind the same separator, @text starts with. */
static size_t count_groups(struct slice text, struct slice *rest)
{
	struct slice separator = { text.at, separator_len(text) };
	size_t count = 0;

	while (separator.len && text.len > separator.len &&
	       !memcmp(text.at, separator.at, separator.len) &&
	       count_digits(slice_from(text, separator.len)) == GROUP) {
		text = slice_from(text, separator.len + GROUP);
		count++;
	}
	*rest = text;
	return count;
}

static bool is_mark(struct slice text)
{
	return slice_starts(text, ".") || slice_starts(text, ",");
}

static struct slice take_exponent(struct slice text, struct stamp *number)
{
	struct stamp power = { 0 };
	struct slice rest;
	bool negative;

	if (!slice_starts(text, "e") && !slice_starts(text, "E"))
		return text;
	negative = slice_starts(slice_from(text, 1), "-");
	rest = slice_without(slice_from(text, 1), negative ? "-" : "+");
	if (!count_digits(rest) || count_digits(rest) > 2)
		return text;
	rest = take_digits(rest, false, &power);
	number->exponent += negative ? -(int)power.digits : (int)power.digits;
	return rest;
}

/*
 * Gives what follows the number. "1,234" and "1.234" are read as fractions, and *@doubt is then set
 * to their mark.
 */
static struct slice take_number(struct slice text, struct stamp *number, char *doubt)
{
	bool may_group = count_digits(text) <= GROUP && *text.at != '0';
	struct slice rest;
	size_t groups;

	text = take_digits(text, false, number);
	groups = may_group ? count_groups(text, &rest) : 0;
	*doubt = groups == 1 && is_mark(text) && !is_mark(rest) ? *text.at : 0;
	for (; groups && !*doubt; groups--)
		text = take_digits(slice_from(text, separator_len(text)), false, number);
	if (is_mark(text))
		text = take_digits(slice_from(text, 1), true, number);
	return take_exponent(text, number);
}

static bool parse_dressed_id(struct slice text, s32 *id)
{
	struct stamp number = { 0 };
	char doubt, room[NUMBER_MAX];

	text = slice_without(undress(narrow(text, room)), "+");
	if (!count_digits(text) || text.len > NUMBER_MAX || take_number(text, &number, &doubt).len)
		return false;
	/* An id is whole, which settles "1,234" but not "1,000". */
	if (doubt && number.digits % 1000 == 0)
		return false;
	if (doubt && number.exponent == -GROUP)
		number.exponent = 0;
	for (; number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
		number.digits /= 10;
	*id = (s32)number.digits;
	/* 1.2E+06 has lost its last digits. */
	return !number.exponent && number.digits <= INT32_MAX;
}

bool parse_row_id(struct slice text, s32 *id)
{
	s32 value = 0;

	if (!text.len || text.len > 9)
		return text.len && parse_dressed_id(text, id);
	for (size_t i = 0; i < text.len; i++) {
		if (!is_digit(text.at[i]))
			return parse_dressed_id(text, id);
		value = value * 10 + (text.at[i] - '0');
	}
	*id = value;
	return true;
}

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

static bool parse_minute(struct slice minute, struct slice zone, struct date_cache *cache)
{
	char text[sizeof(cache->text)] = "";

	/* Go prints "+0100 CET". */
	zone = slice_trim(zone);
	if (slice_find(zone, " "))
		zone = slice_between(zone.at, slice_find(zone, " "));
	if (slice_is(zone, "UTC") || slice_is(zone, "GMT"))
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
		rest = take_digits(slice_from(rest, 1), false, &seconds);
		if (is_mark(rest))
			rest = take_digits(slice_from(rest, 1), true, &seconds);
		stamp_to_ns(&seconds, NSEC_PER_SEC, &ns, &step);
	}
	if (!parse_minute((struct slice){ text.at, MINUTE_LEN }, rest, cache))
		return false;
	stamp->digits = cache->epoch_ns + ns;
	for (stamp->exponent = -9; step > 1; step /= 10, stamp->exponent++)
		stamp->digits /= 10;
	stamp->unit = NSEC_PER_SEC;
	stamp->is_date = true;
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
	text = slice_without(undress(narrow(text, room)), "+");
	if (text.len > NUMBER_MAX || !count_digits(text))
		return false;
	if (text.len >= MINUTE_LEN && count_digits(text) == 4 && text.at[13] == ':')
		return parse_date(text, cache, stamp);
	if (text.len >= 15 && count_digits(text) == 8 && count_digits(slice_from(text, 9)) == 6 &&
	    text.at[8] == 'T')
		return parse_compact_date(text, cache, stamp);
	rest = slice_trim(take_number(text, stamp, &doubt));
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
	rest = take_digits(text, false, stamp);
	if (rest.len < text.len && slice_starts(rest, "."))
		rest = take_digits(slice_from(rest, 1), true, stamp);
	if (text.len <= NUMBER_MAX && !rest.len)
		return true;
	return parse_dressed_stamp(text, decimal_comma, cache, stamp);
}

bool stamp_to_ns(const struct stamp *stamp, u64 unit, u64 *ns, u64 *step)
{
	u64 digits = stamp->digits;
	int exponent = stamp->exponent;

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

static struct slice skip_filler(struct slice text)
{
	for (;;) {
		if (text.len && (is_blank_char(*text.at) || *text.at == '_' || *text.at == '-'))
			text = slice_from(text, 1);
		else if (slice_starts(text, "\xc2\xa0"))
			text = slice_from(text, 2);
		else
			return text;
	}
}

static char lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

int name_likeness(struct slice name, struct slice wanted)
{
	if (name.len == wanted.len && !memcmp(name.at, wanted.at, name.len))
		return 2;
	for (;; name = slice_from(name, 1), wanted = slice_from(wanted, 1)) {
		name = skip_filler(name);
		wanted = skip_filler(wanted);
		if (!name.len || !wanted.len)
			return !name.len && !wanted.len;
		if (lower(*name.at) != lower(*wanted.at))
			return 0;
	}
}
