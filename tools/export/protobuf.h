/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends Protocol Buffers fields to a buffer, where failures show in buf->failed, and finds them. */
#ifndef NSDUMP_EXPORT_PROTOBUF_H
#define NSDUMP_EXPORT_PROTOBUF_H

#include "base/slice.h"
#include "base/varint.h"

/* Any integer, boolean or enumeration but the sint and fixed kinds. */
void pb_int(struct buf *buf, u32 field, s64 value);
void pb_fixed64(struct buf *buf, u32 field, u64 value);
void pb_bytes(struct buf *buf, u32 field, const void *data, size_t size);
/* Users' text, made printable: strings must be UTF-8, and viewers print them as they are. */
void pb_text(struct buf *buf, u32 field, const char *text);

/* A message, or a packed array of buf_add_varint(). These nest; the buffer must not be drained in between. */
size_t pb_begin(struct buf *buf, u32 field);
void pb_end(struct buf *buf, size_t begun);

struct pb_field {
	u64 number; /* if it is a varint */
	struct slice bytes; /* if it is text or a message */
};

/* The last @field of @message, which can be any bytes. Zeros if it has none, or is malformed. */
struct pb_field pb_find(struct slice message, u32 field);

#endif
