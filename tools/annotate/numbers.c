// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/numbers.h"

#define GROUP 3

/* A spreadsheet's padding, and its ways of saying "this is text": '12 and ="12". */
static struct slice strip_padding(struct slice text)
{
	text = slice_without(slice_trim(text), "\xc2\xa0");
	if (slice_ends(text, "\xc2\xa0"))
		text.len -= 2;
	if (text.len > 2 && slice_starts(text, "=\"") && slice_ends(text, "\""))
		text = (struct slice){ .at = text.at + 2, .len = text.len - 3 };
	return slice_trim(slice_without(text, "'"));
}

/* Full-width digits and signs, as East Asian keyboards type them. @room has NUMBER_MAX bytes. */
static struct slice to_half_width(struct slice text, char *room)
{
	size_t len = 0;

	if (!slice_find(text, "\xef\xbc"))
		return text;
	while (text.len && len < NUMBER_MAX) {
		bool wide = text.len >= 3 && slice_starts(text, "\xef\xbc");

		room[len++] = (char)(wide ? text.at[2] - 0x60 : *text.at);
		text = slice_from(text, wide ? 3 : 1);
	}
	return (struct slice){ .at = room, .len = text.len ? 0 : len };
}

struct slice number_text(struct slice text, char room[NUMBER_MAX])
{
	text = slice_without(strip_padding(to_half_width(text, room)), "+");
	return text.len <= NUMBER_MAX && count_digits(text) ? text : (struct slice){ 0 };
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

/* How many groups of three digits, all behind the same separator, @text starts with. */
static size_t count_groups(struct slice text, struct slice *rest)
{
	struct slice separator = { .at = text.at, .len = separator_len(text) };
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

static struct slice take_exponent(struct slice text, struct number *number)
{
	struct number power = { 0 };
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

struct slice take_number(struct slice text, struct number *number, char *ambiguous)
{
	bool may_group = count_digits(text) <= GROUP && *text.at != '0';
	struct slice rest;
	size_t groups;

	text = take_digits(text, false, number);
	groups = may_group ? count_groups(text, &rest) : 0;
	*ambiguous =
		groups == 1 && has_decimal_mark(text) && !has_decimal_mark(rest) ? *text.at : 0;
	for (; groups && !*ambiguous; groups--)
		text = take_digits(slice_from(text, separator_len(text)), false, number);
	if (has_decimal_mark(text))
		text = take_digits(slice_from(text, 1), true, number);
	return take_exponent(text, number);
}

bool parse_whole(struct slice text, u64 *value)
{
	struct number number = { 0 };
	char ambiguous, room[NUMBER_MAX];

	text = number_text(text, room);
	if (!text.len || take_number(text, &number, &ambiguous).len)
		return false;
	/* Being whole settles "1,234", but not "1,000". */
	if (ambiguous && number.digits % 1000 == 0)
		return false;
	if (ambiguous && number.exponent == -GROUP)
		number.exponent = 0;
	for (; number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
		number.digits /= 10;
	*value = number.digits;
	/* 1.2E+06 has lost its last digits. */
	return !number.exponent;
}

bool parse_row_id(struct slice text, s32 *id)
{
	struct number plain = { 0 };

	if (!text.len)
		return false;
	if ((take_digits(text, false, &plain).len && !parse_whole(text, &plain.digits)) ||
	    plain.digits > INT32_MAX)
		return false;
	*id = (s32)plain.digits;
	return true;
}
