/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_ELF_BUILD_ID_H
#define NSDUMP_ELF_BUILD_ID_H

#include "base/buf.h"

#define BUILD_ID_MAX 64

struct build_id {
	u32 size; /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX]; /* padded with zeros */
};

/* One that is too long counts as none. */
void build_id_set(struct build_id *id, const void *bytes, size_t size);

/* False if either is absent. Allows for perf, which cuts or pads every id to 20 bytes. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

/* For tables: equal for ids that match. */
u64 build_id_key(const struct build_id *id);

/* Appends ".build-id/ab/cdef...". The id must be present. */
void build_id_add_path(struct buf *buf, const struct build_id *id);

#endif
