/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in seven bits to a byte, the lowest first: LEB128, as in Protocol Buffers. */
#ifndef NSDUMP_BASE_VARINT_H
#define NSDUMP_BASE_VARINT_H

#include "base/buf.h"
#include "base/cursor.h"

#define VARINT_MAX 10

static inline size_t varint_encode(u8 bytes[VARINT_MAX], u64 value)
{
	size_t len = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[len++] = (u8)value | 0x80;
	bytes[len++] = (u8)value;
	return len;
}

static inline void buf_add_varint(struct buf *buf, u64 value)
{
	char *room = buf_reserve(buf, VARINT_MAX);

	if (room)
		buf->len += varint_encode((u8 *)room, value);
}

static inline u64 cursor_varint(struct cursor *c)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64 && c->left; shift += 7) {
		u8 byte = (u8)*c->at++;

		c->left--;
		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

/* A difference as a number that is small if it is near 0, on either side. */
static inline u64 zigzag(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline u64 unzigzag(u64 number)
{
	return number >> 1 ^ -(number & 1);
}

#endif
