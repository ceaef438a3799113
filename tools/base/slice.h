/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text or other bytes that belong to another, with no NUL at their end. All zeros is empty. */
#ifndef NSDUMP_BASE_SLICE_H
#define NSDUMP_BASE_SLICE_H

#include <string.h>

#include "base/util.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct slice {
	const char *at;
	size_t len;
};

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ .at = text, .len = strlen(text) };
}

static inline struct slice slice_between(const char *start, const char *end)
{
	return (struct slice){ .at = start, .len = (size_t)(end - start) };
}

static inline const char *slice_end(struct slice text)
{
	return text.len ? text.at + text.len : text.at;
}

/* Without its first @count bytes, which it has. */
static inline struct slice slice_from(struct slice text, size_t count)
{
	return (struct slice){ .at = text.at + count, .len = text.len - count };
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank_char(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct slice slice_trim(struct slice text)
{
	for (; text.len && is_blank_char(*text.at); text.len--)
		text.at++;
	while (text.len && is_blank_char(text.at[text.len - 1]))
		text.len--;
	return text;
}

/* @prefix, @suffix and @part are not empty. */
static inline bool slice_starts(struct slice text, const char *prefix)
{
	return text.len >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

static inline bool slice_ends(struct slice text, const char *suffix)
{
	size_t len = strlen(suffix);

	return text.len >= len && !memcmp(text.at + text.len - len, suffix, len);
}

/* Where @part first is in @text, or NULL. */
static inline const char *slice_find(struct slice text, const char *part)
{
	return text.len ? memmem(text.at, text.len, part, strlen(part)) : NULL;
}

static inline bool slice_is(struct slice text, const char *whole)
{
	return text.len == strlen(whole) && (!text.len || !memcmp(text.at, whole, text.len));
}

static inline struct slice slice_without(struct slice text, const char *prefix)
{
	return slice_starts(text, prefix) ? slice_from(text, strlen(prefix)) : text;
}

#endif
