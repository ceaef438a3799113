// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/buf.h"

#include <stdarg.h>
#include <string.h>

#include "base/vec.h"

char *buf_grow(struct buf *buf, size_t size)
{
	if (buf->failed)
		return NULL;
	if (buf->cap - buf->len < size || !buf->data) {
		if (!vec_grow(&buf->data, &buf->cap, buf->len, max(size, (size_t)64), 1)) {
			buf->failed = true;
			return NULL;
		}
	}
	return buf->data + buf->len;
}

void buf_add(struct buf *buf, const void *data, size_t size)
{
	char *room = buf_reserve(buf, size);

	if (room && size) {
		memcpy(room, data, size);
		buf->len += size;
	}
}

void buf_add_zeros(struct buf *buf, size_t size)
{
	char *room = buf_reserve(buf, size);

	if (room) {
		memset(room, 0, size);
		buf->len += size;
	}
}

void buf_add_char(struct buf *buf, char c)
{
	char *room = buf_reserve(buf, 1);

	if (room) {
		*room = c;
		buf->len++;
	}
}

void buf_add_str(struct buf *buf, const char *str)
{
	buf_add(buf, str, strlen(str));
}

void buf_add_u64(struct buf *buf, u64 value)
{
	char digits[20];
	size_t at = sizeof(digits);

	do {
		digits[--at] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	buf_add(buf, digits + at, sizeof(digits) - at);
}

void buf_add_s64(struct buf *buf, s64 value)
{
	if (value < 0)
		buf_add_char(buf, '-');
	buf_add_u64(buf, value < 0 ? -(u64)value : (u64)value);
}

void buf_printf(struct buf *buf, const char *fmt, ...)
{
	size_t wanted = 64;
	va_list args;
	int len;

	while (buf_reserve(buf, wanted)) {
		va_start(args, fmt);
		len = vsnprintf(buf->data + buf->len, buf->cap - buf->len, fmt, args);
		va_end(args);
		if (len < 0) {
			buf->failed = true;
		} else if ((size_t)len < buf->cap - buf->len) {
			buf->len += (size_t)len;
			return;
		}
		wanted = (size_t)len + 1;
	}
}

const char *buf_str(struct buf *buf)
{
	char *end = buf_reserve(buf, 1);

	if (!end)
		return "";
	*end = '\0';
	return buf->data;
}

void buf_deinit(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
