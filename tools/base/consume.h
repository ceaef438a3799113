/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passing a large buffer on without having it in memory twice. */
#ifndef NSDUMP_BASE_CONSUME_H
#define NSDUMP_BASE_CONSUME_H

#include "base/buf.h"
#include "base/slice.h"

/*
 * Moves @piece, which starts as all zeros, to the next part of @buf, and gives the memory of the
 * last part back to the system. After the last one it frees @buf, and returns false.
 */
bool buf_consume(struct buf *buf, struct slice *piece);

/* Appends @from to @to, and frees it. */
void buf_move(struct buf *to, struct buf *from);

#endif
