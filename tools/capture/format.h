/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The framing of a capture: a preamble, and then chunks of whole records. See docs/formats.md. */
#ifndef NSDUMP_CAPTURE_FORMAT_H
#define NSDUMP_CAPTURE_FORMAT_H

#include "base/hash.h"
#include "base/magic.h"

#define CAPTURE_BYTE_ORDER 0x01020304
#define CAPTURE_VERSION 1

struct capture_preamble {
	char magic[8];
	u32 byte_order;
	u32 version; /* changes only when an older reader could not skip what is new */
};

#define CHUNK_MARKER "\xc5NSD"
#define CHUNK_MARKER_SIZE 4
#define CHUNK_ZSTD 0x1
#define CHUNK_LZ4 0x2
#define CHUNK_PACKED 0x3 /* a zstd frame of columns: see packing.h */
#define CHUNK_MAX (4U << 20) /* stored, and decompressed */

struct chunk_header {
	char marker[CHUNK_MARKER_SIZE];
	u32 flags;
	u32 index; /* counts chunks from 0, so that a missing one is noticed */
	u32 stored_size;
	u64 checksum; /* of the stored bytes */
	u32 size; /* of the records */
	u32 header_checksum; /* of the fields above: tells a cut from a damaged length */
};

static inline u32 chunk_header_checksum(const struct chunk_header *header)
{
	return (u32)hash_bytes(header, offsetof(struct chunk_header, header_checksum), 0);
}

#endif
