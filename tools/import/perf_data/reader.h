/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts the data of a perf.data file into records, in the file's order, and decompresses them. */
#ifndef NSDUMP_IMPORT_PERF_DATA_READER_H
#define NSDUMP_IMPORT_PERF_DATA_READER_H

#include <zstd.h>

#include "base/buf.h"
#include "base/input.h"
#include "import/perf_data/format.h"

/* zstd's level 22, perf's highest, takes a window of 2^27 bytes. */
#define PERF_MAX_WINDOW_LOG 27
/* Of one compressed record, which holds less than 64 KiB. */
#define PERF_MAX_INFLATED (256 << 20)

enum perf_ending {
	PERF_READING,
	PERF_WHOLE,
	PERF_CUT,
	PERF_DAMAGED,
	PERF_TRAILING_TEXT, /* perf's own messages, from 2>&1 */
};

/* Set the first three fields, and zero the rest. */
struct perf_reader {
	struct input *in; /* owned */
	u64 end; /* of the records, or UINT64_MAX */
	bool swapped;

	enum perf_ending ending; /* in->offset tells where */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed; /* in the input's buffer */
	bool zstd_has_more;
	size_t inflated; /* from `packed` so far */
	struct buf plain; /* decompressed; a record may continue in the next compressed one */
	size_t plain_used;
};

/* Gives a record, valid until the next call, unless it sets `ending`. Waits for a pipe. */
struct error *perf_reader_next(struct perf_reader *reader, struct perf_record *rec);
void perf_reader_deinit(struct perf_reader *reader);

#endif
