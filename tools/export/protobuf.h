/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends Protocol Buffers fields to a buffer. Failures show in buf->failed. */
#ifndef NSDUMP_EXPORT_PROTOBUF_H
#define NSDUMP_EXPORT_PROTOBUF_H

#include "base/varint.h"

/* Any integer, boolean or enumeration but the sint and fixed kinds. */
void pb_int(struct buf *buf, u32 field, s64 value);
/* Users' text, made printable: strings must be UTF-8, and viewers print them as they are. */
void pb_text(struct buf *buf, u32 field, const char *text);

/* A message, or a packed array of buf_add_varint(). These nest; the buffer must not be drained in between. */
size_t pb_begin(struct buf *buf, u32 field);
void pb_end(struct buf *buf, size_t begun);

#endif
