/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words and numbers in a line of perf script. */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_WORDS_H
#define NSDUMP_IMPORT_PERF_SCRIPT_WORDS_H

#include "base/slice.h"

struct word {
	struct slice text;
	size_t width; /* with its padding, but not the one space that ends the field before it */
};

static inline bool take_word(struct slice *text, struct word *word)
{
	const char *at = text->at, *end = slice_end(*text), *start;

	while (at < end && is_blank_char(*at))
		at++;
	for (start = at; at < end && !is_blank_char(*at);)
		at++;
	*word = (struct word){ .text = slice_between(start, at),
			       .width = (size_t)(at - text->at) - (start > text->at) };
	*text = slice_between(at, end);
	return word->text.len;
}

static inline bool parse_number(struct slice text, unsigned int base, u64 *value)
{
	*value = 0;
	for (size_t i = 0; i < text.len; i++) {
		char c = text.at[i];
		unsigned int digit = c >= 'a' && c <= 'f' ? c - 'a' + 10 :
				     c >= '0' && c <= '9' ? c - '0' :
							    16;

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return text.len;
}

#endif
