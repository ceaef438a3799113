/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads numbers and text from bytes that may be cut short, unaligned or of the other byte order. */
#ifndef NSDUMP_BASE_CURSOR_H
#define NSDUMP_BASE_CURSOR_H

#include <string.h>

#include "base/util.h"

/* Reading past the end gives zeros and sets `overrun`, so one check at the end is enough. */
struct cursor {
	const char *at;
	size_t left;
	bool swapped; /* the bytes are of the other byte order */
	bool overrun;
};

/* The next @count items of @size bytes, or NULL. */
static inline const char *cursor_take(struct cursor *c, u64 count, size_t size)
{
	const char *at = c->at;
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > c->left) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	c->at += total;
	c->left -= total;
	return at;
}

/* A cursor over the next @count items, which @c passes. */
static inline struct cursor cursor_split(struct cursor *c, u64 count, size_t size)
{
	const char *at = cursor_take(c, count, size);

	return (struct cursor){ .at = at ? at : c->at,
				.left = at ? (size_t)count * size : 0,
				.swapped = c->swapped,
				.overrun = !at };
}

#define DEFINE_CURSOR_READER(bits)                                        \
	static inline u##bits cursor_u##bits(struct cursor *c)            \
	{                                                                 \
		const char *at = cursor_take(c, 1, sizeof(u##bits));      \
		u##bits value = 0;                                        \
                                                                          \
		if (at)                                                   \
			memcpy(&value, at, sizeof(value));                \
		return c->swapped ? __builtin_bswap##bits(value) : value; \
	}

DEFINE_CURSOR_READER(16)
DEFINE_CURSOR_READER(32)
DEFINE_CURSOR_READER(64)

/* The text that fills the rest of @c, or NULL if it has no end. */
static inline const char *cursor_text(struct cursor *c)
{
	if (c->left && memchr(c->at, 0, c->left))
		return c->at;
	c->overrun = true;
	return NULL;
}

static inline bool cursor_is_big_endian(const struct cursor *c)
{
	return c->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

#endif
