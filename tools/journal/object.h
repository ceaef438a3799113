/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object is the data of one file, in the journal's folder of symbols: zstd frames in a row. */
#ifndef NSDUMP_JOURNAL_OBJECT_H
#define NSDUMP_JOURNAL_OBJECT_H

#include "journal/catalog.h"

#define OBJECT_PATH_MAX 40
#define OBJECT_PIECE_MAX ((size_t)1 << 20)

/* From the journal's folder. */
void object_path(u64 object, char path[OBJECT_PATH_MAX]);
/* @name is one in the folder of symbols. */
bool object_parse_name(const char *name, u64 *object);

/* Appends a frame with at most OBJECT_PIECE_MAX bytes of data. */
void object_add_frame(struct buf *frames, const void *data, size_t size);
/* Makes @data the object's, as far as it is intact. Fails unless that is at least @wanted bytes. */
struct error *object_read(const struct catalog *catalog, u64 object, u64 wanted, struct buf *data);

#endif
