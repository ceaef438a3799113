/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A growable run of bytes. All zeros is an empty one. Running out of memory sets `failed` and
 * turns later appends into no-ops, so one check at the end is enough.
 */
#ifndef NSDUMP_BASE_BUF_H
#define NSDUMP_BASE_BUF_H

#include "base/util.h"

struct buf {
	char *data;
	size_t len;
	size_t cap;
	bool failed;
};

/* The slow way of buf_reserve(). */
char *buf_grow(struct buf *buf, size_t size);

/* Room for @size more bytes, at data + len; the caller then advances len. NULL on failure. */
static inline char *buf_reserve(struct buf *buf, size_t size)
{
	return buf->cap - buf->len > size && !buf->failed ? buf->data + buf->len :
							    buf_grow(buf, size);
}

void buf_add(struct buf *buf, const void *data, size_t size);
void buf_add_zeros(struct buf *buf, size_t size);
void buf_add_char(struct buf *buf, char c);
void buf_add_str(struct buf *buf, const char *str);
void buf_add_u64(struct buf *buf, u64 value);
void buf_add_s64(struct buf *buf, s64 value);
void buf_printf(struct buf *buf, const char *fmt, ...) PRINTF(2, 3);

/* The contents as a C string, valid until the next change; "" after a failure. */
const char *buf_str(struct buf *buf);

void buf_deinit(struct buf *buf);

#endif
