/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turns a chunk's records into columns of small numbers, which compress several times better, and
 * back into the same bytes. It is a stored format: see docs/formats.md.
 */
#ifndef NSDUMP_CAPTURE_PACKING_H
#define NSDUMP_CAPTURE_PACKING_H

#include "base/buf.h"
#include "base/slice.h"

/* The columns of any records of @size bytes take no more than this. */
#define PACKED_BOUND(size) (2 * (size) + 128)

/* @records are valid and aligned. Appends to @out, which fails without memory. */
void pack_records(struct slice records, struct buf *out);
/* Appends at most @most bytes to the empty @records. It stops where @columns make no sense. */
void unpack_records(struct slice columns, size_t most, struct buf *records);

#endif
