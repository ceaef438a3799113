// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/writer.h"

#include <string.h>

#include <zstd.h>

#include "base/output.h"
#include "capture/format.h"

/* A plain chunk stays in the processor's cache; a compressed one gains from being larger. */
#define PLAIN_CHUNK ((size_t)64 << 10)
#define ZSTD_CHUNK ((size_t)512 << 10)

struct capture_writer {
	int fd;
	char *name;
	ZSTD_CCtx *zstd;
	int zstd_level;
	/* Both start with room for the chunk's header, so that a chunk is one write. */
	struct buf plain;
	struct buf packed;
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

/* False when that does not make the chunk smaller. */
static bool compress(struct capture_writer *writer)
{
	struct buf *packed = &writer->packed;
	size_t size = records_size(writer);

	packed->len = 0;
	buf_add_zeros(packed, sizeof(struct chunk_header));
	if (!buf_reserve(packed, size))
		return false;
	size = ZSTD_compressCCtx(writer->zstd, packed->data + packed->len, size,
				 writer->plain.data + sizeof(struct chunk_header), size,
				 writer->zstd_level);
	if (ZSTD_isError(size))
		return false;
	packed->len += size;
	return true;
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
	static const struct capture_preamble preamble = { CAPTURE_MAGIC, CAPTURE_BYTE_ORDER,
							  CAPTURE_VERSION };
	struct chunk_header header = { .marker = CHUNK_MARKER };
	struct buf *chunk = &writer->plain;
	struct error *err;

	if (!records_size(writer))
		return NULL;
	if (writer->zstd && compress(writer)) {
		header.flags = CHUNK_ZSTD;
		chunk = &writer->packed;
	}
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
	return err;
}

struct error *capture_writer_add(struct capture_writer *writer, const struct nsd_header *rec)
{
	struct nsd_header *copy = (void *)buf_reserve(&writer->plain, rec->size);

	if (!copy)
		return error_oom();
	memcpy(copy, rec, rec->size);
	writer->plain.len += rec->size;
	writer->last_time = max(writer->last_time, rec->timestamp);
	copy->timestamp = writer->last_time;
	/* In a chunk of its own, the start record outlives damage to the records after it. */
	if (rec->id == NSD_STREAM_START ||
	    records_size(writer) >= (writer->zstd ? ZSTD_CHUNK : PLAIN_CHUNK))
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
