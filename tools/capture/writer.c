// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/writer.h"

#include <string.h>

#include <lz4.h>
#include <zstd.h>

#include "base/output.h"
#include "capture/format.h"
#include "capture/packing.h"

/* A plain chunk stays in the processor's cache; a compressed one gains from being larger. */
#define PLAIN_CHUNK ((size_t)64 << 10)
#define ZSTD_CHUNK ((size_t)512 << 10)
#define PACKED_CHUNK ((size_t)2 << 20)

struct capture_writer {
	int fd;
	char *name;
	ZSTD_CCtx *zstd;
	int zstd_level;
	size_t chunk_size;
	bool packs;
	/* Both start with room for the chunk's header, so that a chunk is one write. */
	struct buf plain;
	struct buf packed;
	size_t chain_bytes; /* of the samples in `plain` that have no stack */
	u32 index;
	u64 size;
	u64 last_time;
};

struct error *capture_writer_create(int fd, const char *name, int zstd_level,
				    struct capture_writer **ret)
{
	struct capture_writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return error_oom();
	writer->fd = fd;
	writer->name = strdup(name);
	writer->zstd_level = zstd_level;
	writer->chunk_size = zstd_level ? ZSTD_CHUNK : PLAIN_CHUNK;
	writer->zstd = zstd_level ? ZSTD_createCCtx() : NULL;
	buf_reserve(&writer->plain, 2 * PLAIN_CHUNK);
	buf_add_zeros(&writer->plain, sizeof(struct chunk_header));
	if (!writer->name || (zstd_level && !writer->zstd) || writer->plain.failed) {
		capture_writer_destroy(writer);
		return error_oom();
	}
	*ret = writer;
	return NULL;
}

void capture_writer_pack(struct capture_writer *writer)
{
	writer->packs = true;
	writer->chunk_size = PACKED_CHUNK;
}

void capture_writer_destroy(struct capture_writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	buf_deinit(&writer->plain);
	buf_deinit(&writer->packed);
	free(writer->name);
	free(writer);
}

static size_t records_size(const struct capture_writer *writer)
{
	return writer->plain.len - sizeof(struct chunk_header);
}

/*
 * Gives the chunk's flags: 0 if it would not get smaller. Call chains are a recording's steady
 * cost, and LZ4 packs them with a fifth of zstd's work.
 */
static u32 compress(struct capture_writer *writer)
{
	const char *from = writer->plain.data + sizeof(struct chunk_header);
	struct buf *packed = &writer->packed;
	CLEANUP(buf_deinit) struct buf columns = { 0 };
	size_t size = records_size(writer);
	char *to;

	if (writer->packs) {
		pack_records((struct slice){ .at = from, .len = size }, &columns);
		if (columns.failed)
			return 0;
		from = columns.data;
		size = columns.len;
	}
	packed->len = 0;
	buf_add_zeros(packed, sizeof(struct chunk_header));
	to = buf_reserve(packed, LZ4_COMPRESSBOUND(size));
	if (!to)
		return 0;
	if (!writer->packs && writer->chain_bytes > size / 4 * 3) {
		packed->len += (size_t)LZ4_compress_default(from, to, (int)size,
							    (int)LZ4_COMPRESSBOUND(size));
		return packed->len < writer->plain.len ? CHUNK_LZ4 : 0;
	}
	size = ZSTD_compressCCtx(writer->zstd, to,
				 min(LZ4_COMPRESSBOUND(size), records_size(writer)), from, size,
				 writer->zstd_level);
	if (ZSTD_isError(size))
		return 0;
	packed->len += size;
	return writer->packs ? CHUNK_PACKED : CHUNK_ZSTD;
}

static struct error *emit(struct capture_writer *writer, const void *data, size_t size)
{
	struct error *err = write_all(writer->fd, writer->name, data, size);

	if (!err)
		writer->size += size;
	return err;
}

struct error *capture_writer_flush(struct capture_writer *writer)
{
	static const struct capture_preamble preamble = { .magic = CAPTURE_MAGIC,
							  .byte_order = CAPTURE_BYTE_ORDER,
							  .version = CAPTURE_VERSION };
	struct chunk_header header = { .marker = CHUNK_MARKER };
	struct buf *chunk = &writer->plain;
	struct error *err;

	if (!records_size(writer))
		return NULL;
	header.flags = writer->zstd ? compress(writer) : 0;
	if (header.flags)
		chunk = &writer->packed;
	header.index = writer->index++;
	header.size = (u32)records_size(writer);
	header.stored_size = (u32)(chunk->len - sizeof(header));
	header.checksum = hash_bytes(chunk->data + sizeof(header), header.stored_size, 0);
	header.header_checksum = chunk_header_checksum(&header);
	memcpy(chunk->data, &header, sizeof(header));

	err = writer->size ? NULL : emit(writer, &preamble, sizeof(preamble));
	if (!err)
		err = emit(writer, chunk->data, chunk->len);
	writer->plain.len = sizeof(header);
	writer->chain_bytes = 0;
	return err;
}

struct error *capture_writer_add(struct capture_writer *writer, const struct nsd_header *rec)
{
	struct nsd_header *copy = (void *)buf_reserve(&writer->plain, rec->size);

	if (!copy)
		return error_oom();
	memcpy(copy, rec, rec->size);
	writer->plain.len += rec->size;
	if (rec->id == NSD_SAMPLE && !record_as(rec, nsd_sample)->stack.size)
		writer->chain_bytes += rec->size;
	writer->last_time = max(writer->last_time, rec->timestamp);
	copy->timestamp = writer->last_time;
	/* In a chunk of its own, the start record outlives damage to the records after it. */
	if (rec->id == NSD_STREAM_START || records_size(writer) >= writer->chunk_size)
		return capture_writer_flush(writer);
	return NULL;
}

u64 capture_writer_size(const struct capture_writer *writer)
{
	return writer->size;
}

u64 capture_writer_pending(const struct capture_writer *writer)
{
	if (!records_size(writer))
		return 0;
	return writer->plain.len + (writer->size ? 0 : sizeof(struct capture_preamble));
}
