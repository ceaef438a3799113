// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/protobuf.h"

#include <string.h>

#include "base/text.h"

#define WIRE_VARINT 0
#define WIRE_LENGTH 2

void pb_int(struct buf *buf, u32 field, s64 value)
{
	buf_add_varint(buf, field << 3 | WIRE_VARINT);
	buf_add_varint(buf, (u64)value);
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
