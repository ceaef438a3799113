// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/protobuf.h"

#include <endian.h>
#include <string.h>

#include "base/text.h"

#define WIRE_VARINT 0
#define WIRE_FIXED64 1
#define WIRE_LENGTH 2
#define WIRE_FIXED32 5

void pb_int(struct buf *buf, u32 field, s64 value)
{
	buf_add_varint(buf, field << 3 | WIRE_VARINT);
	buf_add_varint(buf, (u64)value);
}

void pb_fixed64(struct buf *buf, u32 field, u64 value)
{
	value = htole64(value);
	buf_add_varint(buf, field << 3 | WIRE_FIXED64);
	buf_add(buf, &value, sizeof(value));
}

void pb_bytes(struct buf *buf, u32 field, const void *data, size_t size)
{
	buf_add_varint(buf, field << 3 | WIRE_LENGTH);
	buf_add_varint(buf, size);
	buf_add(buf, data, size);
}

void pb_text(struct buf *buf, u32 field, const char *text)
{
	size_t begun = pb_begin(buf, field);

	text_add_printable(buf, text);
	pb_end(buf, begun);
}

/* Most lengths fit the one byte that is set aside here. */
size_t pb_begin(struct buf *buf, u32 field)
{
	buf_add_varint(buf, field << 3 | WIRE_LENGTH);
	buf_add_char(buf, 0);
	return buf->len;
}

void pb_end(struct buf *buf, size_t begun)
{
	size_t size = buf->len - begun;
	u8 length[VARINT_MAX];
	size_t more = varint_encode(length, size) - 1;

	if (more)
		buf_add_zeros(buf, more);
	if (buf->failed)
		return;
	if (more)
		memmove(buf->data + begun + more, buf->data + begun, size);
	memcpy(buf->data + begun - 1, length, more + 1);
}

struct pb_field pb_find(struct slice message, u32 field)
{
	struct cursor in = { .at = message.at, .left = message.len };
	struct pb_field found = { 0 };

	while (in.left && !in.overrun) {
		u64 tag = cursor_varint(&in), wire = tag & 7;
		struct pb_field next = { 0 };

		if (wire == WIRE_VARINT) {
			next.number = cursor_varint(&in);
		} else if (wire == WIRE_LENGTH) {
			struct cursor value = cursor_split(&in, cursor_varint(&in), 1);

			next.bytes = (struct slice){ .at = value.at, .len = value.left };
		} else if (wire == WIRE_FIXED64 || wire == WIRE_FIXED32) {
			cursor_take(&in, wire == WIRE_FIXED64 ? sizeof(u64) : sizeof(u32), 1);
		} else {
			in.overrun = true;
		}
		if (tag >> 3 == field)
			found = next;
	}
	return in.overrun ? (struct pb_field){ 0 } : found;
}
