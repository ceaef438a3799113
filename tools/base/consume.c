// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/consume.h"

#include <sys/mman.h>

/* Pieces end at multiples of this address, which is a multiple of any page size. */
#define PIECE ((uintptr_t)1 << 20)

bool buf_consume(struct buf *buf, struct slice *piece)
{
	size_t done = piece->at ? (size_t)(piece->at - buf->data) + piece->len : 0;

	if (piece->len == PIECE)
		madvise((void *)piece->at, PIECE, MADV_DONTNEED);
	if (done == buf->len) {
		buf_deinit(buf);
		return false;
	}
	piece->at = buf->data + done;
	piece->len = min(buf->len - done, (size_t)(PIECE - (uintptr_t)piece->at % PIECE));
	return true;
}

void buf_move(struct buf *to, struct buf *from)
{
	to->failed |= from->failed;
	buf_reserve(to, from->len);
	for (struct slice piece = { 0 }; buf_consume(from, &piece);)
		buf_add(to, piece.at, piece.len);
}
