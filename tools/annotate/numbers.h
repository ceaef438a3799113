/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers, as programs and spreadsheets write them. */
#ifndef NSDUMP_ANNOTATE_NUMBERS_H
#define NSDUMP_ANNOTATE_NUMBERS_H

#include "base/slice.h"

#define NUMBER_MAX 48 /* bytes of text */

/* digits * 10^exponent. The take_ functions add to one, and give the text that follows. */
struct number {
	u64 digits;
	int exponent;
};

static inline size_t count_digits(struct slice text)
{
	size_t count = 0;

	while (count < text.len && is_digit(text.at[count]))
		count++;
	return count;
}

static inline bool has_decimal_mark(struct slice text)
{
	return slice_starts(text, ".") || slice_starts(text, ",");
}

/* Digits past what 64 bits hold are finer than a nanosecond, or far too many. */
static inline struct slice take_digits(struct slice text, bool fraction, struct number *number)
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

/* Without padding, quotes and full-width forms, or empty if no digit starts it. Uses @room. */
struct slice number_text(struct slice text, char room[NUMBER_MAX]);

/* "1,234" and "1.234" are read as fractions, and *@ambiguous is then set to their mark. */
struct slice take_number(struct slice text, struct number *number, char *ambiguous);

/* All of @text, which may have thousands separators or end in ".0". */
bool parse_whole(struct slice text, u64 *value);
bool parse_row_id(struct slice text, s32 *id);

#endif
