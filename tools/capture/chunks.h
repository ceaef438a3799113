/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the intact chunks of a capture, for reader.c. */
#ifndef NSDUMP_CAPTURE_CHUNKS_H
#define NSDUMP_CAPTURE_CHUNKS_H

#include <zstd.h>

#include "base/buf.h"
#include "base/input.h"

enum chunk_result {
	CHUNK_READ, /* `records` holds the next chunk's */
	CHUNK_CUT, /* the input ends inside a chunk: `records` holds what there is of it */
	CHUNK_WAIT,
	CHUNK_EOF,
};

struct chunks {
	struct input *in;
	struct buf records;
	ZSTD_DCtx *zstd;
	u32 next_index;
	/* What was passed over on the way. The caller reports and clears it. */
	u64 skipped_bytes;
	u64 skipped_at;
	u32 missing_chunks;
};

/* Checks and consumes the preamble. Takes @in over, also on failure. */
struct error *chunks_init(struct chunks *chunks, struct input *in);
void chunks_deinit(struct chunks *chunks);

struct error *chunks_next(struct chunks *chunks, enum chunk_result *result);

#endif
