// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/chunks.h"

#include <errno.h>
#include <string.h>

#include <lz4.h>

#include "capture/format.h"
#include "capture/packing.h"
#include "capture/reader.h"

/* As large as a chunk: a frame that asks for a larger window is not ours. */
#define ZSTD_WINDOW_LOG 22

struct error *chunks_init(struct chunks *chunks, struct input *in)
{
	struct capture_preamble preamble;
	struct error *err = input_fill(in, sizeof(preamble));

	*chunks = (struct chunks){ .in = in };
	if (err)
		return err;
	if (input_len(in) < sizeof(preamble) && input_is_being_written(in))
		return error_new(EAGAIN, "%s: is still being written, and has no record yet",
				 in->name);
	if (!input_len(in))
		return error_new(EINVAL, "%s: is empty, not a capture", in->name);
	if (!capture_has_magic(input_data(in), input_len(in)))
		return error_new(EINVAL,
				 "%s: not a capture; make one with nsdump-read or nsdump record",
				 in->name);
	if (input_len(in) < sizeof(preamble))
		return error_new(EINVAL, "%s: incomplete: cut short before its first record",
				 in->name);
	memcpy(&preamble, input_data(in), sizeof(preamble));
	input_consume(in, sizeof(preamble));
	if (preamble.byte_order == __builtin_bswap32(CAPTURE_BYTE_ORDER))
		return error_new(ENOTSUP,
				 "%s: written with the other byte order; read it on such a machine",
				 in->name);
	if (preamble.byte_order != CAPTURE_BYTE_ORDER || !preamble.version)
		return error_new(EINVAL, "%s: the capture's first bytes are damaged", in->name);
	if (preamble.version > CAPTURE_VERSION)
		return error_new(
			ENOTSUP,
			"%s: capture format %u is newer than this release's %u; upgrade nsstatedump",
			in->name, preamble.version, CAPTURE_VERSION);
	return NULL;
}

void chunks_deinit(struct chunks *chunks)
{
	input_close(chunks->in);
	buf_deinit(&chunks->records);
	ZSTD_freeDCtx(chunks->zstd);
}

static bool parse_header(const char *data, struct chunk_header *header)
{
	memcpy(header, data, sizeof(*header));
	return !memcmp(header->marker, CHUNK_MARKER, CHUNK_MARKER_SIZE) &&
	       header->header_checksum == chunk_header_checksum(header) &&
	       header->stored_size <= CHUNK_MAX && header->size <= CHUNK_MAX;
}

/* The offset of the first chunk header after the one at @data; @size if there is none. */
static size_t find_later_header(const char *data, size_t size)
{
	struct chunk_header header;

	for (size_t at = 1; at + sizeof(header) <= size; at++)
		if (data[at] == CHUNK_MARKER[0] && parse_header(data + at, &header))
			return at;
	return size;
}

static void skip(struct chunks *chunks, size_t size)
{
	if (!chunks->skipped_bytes)
		chunks->skipped_at = chunks->in->offset;
	chunks->skipped_bytes += size;
	input_consume(chunks->in, size);
}

/* Skips to the next header, or as far as is sure not to be the start of one. */
static void resynchronize(struct chunks *chunks)
{
	size_t len = input_len(chunks->in);
	size_t at = find_later_header(input_data(chunks->in), len);

	skip(chunks, at < len ? at : len - sizeof(struct chunk_header) + 1);
}

static struct error *unpack_columns(struct chunks *chunks, const void *frame, size_t size,
				    size_t unpacked)
{
	u64 length = ZSTD_getFrameContentSize(frame, size);
	AUTO_FREE char *columns = NULL;

	if (length > PACKED_BOUND(unpacked))
		return NULL;
	columns = malloc(length + 1);
	if (columns && ZSTD_decompressDCtx(chunks->zstd, columns, length, frame, size) == length)
		unpack_records((struct slice){ .at = columns, .len = length }, unpacked,
			       &chunks->records);
	return !columns || chunks->records.failed ? error_oom() : NULL;
}

/* Leaves in `records` as much as the @size stored bytes give. */
static struct error *unpack(struct chunks *chunks, const struct chunk_header *header, size_t size)
{
	ZSTD_inBuffer from = { .src = input_data(chunks->in) + sizeof(*header), .size = size };
	ZSTD_outBuffer to = { .size = header->size };

	chunks->records.len = 0;
	if (!header->flags) {
		buf_add(&chunks->records, from.src, size);
		return chunks->records.failed ? error_oom() : NULL;
	}
	to.dst = buf_reserve(&chunks->records, header->size);
	if (!to.dst)
		return error_oom();
	if (header->flags == CHUNK_LZ4) {
		int len = LZ4_decompress_safe(from.src, to.dst, (int)size, (int)to.size);

		chunks->records.len = (size_t)max(len, 0);
		return NULL;
	}
	if (!chunks->zstd)
		chunks->zstd = ZSTD_createDCtx();
	if (!chunks->zstd)
		return error_oom();
	if (header->flags == CHUNK_PACKED)
		return unpack_columns(chunks, from.src, size, header->size);
	ZSTD_DCtx_reset(chunks->zstd, ZSTD_reset_session_only);
	ZSTD_DCtx_setParameter(chunks->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG);
	if (!ZSTD_isError(ZSTD_decompressStream(chunks->zstd, &to, &from)))
		chunks->records.len = to.pos;
	return NULL;
}

/* With the whole chunk buffered. Leaves @result alone if the chunk has to be skipped. */
static struct error *take(struct chunks *chunks, const struct chunk_header *header,
			  enum chunk_result *result)
{
	size_t size = sizeof(*header) + header->stored_size;
	const char *data = input_data(chunks->in);
	s32 ahead = (s32)(header->index - chunks->next_index);
	struct error *err;

	if (hash_bytes(data + sizeof(*header), header->stored_size, 0) != header->checksum) {
		/* Bytes may be missing from it, so the next chunk can start inside. */
		resynchronize(chunks);
		return NULL;
	}
	if (header->flags > CHUNK_PACKED)
		return error_new(ENOTSUP,
				 "%s: uses an encoding of a newer release; upgrade nsstatedump",
				 chunks->in->name);
	err = unpack(chunks, header, header->stored_size);
	if (err)
		return err;
	if (ahead < 0 || chunks->records.len != header->size) {
		chunks->records.len = 0;
		skip(chunks, size);
		return NULL;
	}
	chunks->missing_chunks += (u32)ahead;
	chunks->next_index = header->index + 1;
	input_consume(chunks->in, size);
	*result = CHUNK_READ;
	return NULL;
}

/* The input ends before the chunk does. */
static struct error *take_cut(struct chunks *chunks, const struct chunk_header *header,
			      enum chunk_result *result)
{
	size_t len = input_len(chunks->in);
	struct error *err;

	if (find_later_header(input_data(chunks->in), len) < len) {
		resynchronize(chunks);
		return NULL;
	}
	err = unpack(chunks, header, len - sizeof(*header));
	input_consume(chunks->in, len);
	*result = CHUNK_CUT;
	return err;
}

struct error *chunks_next(struct chunks *chunks, enum chunk_result *result)
{
	struct input *in = chunks->in;
	struct chunk_header header;
	struct error *err = NULL;

	chunks->records.len = 0;
	for (*result = CHUNK_WAIT; !err && *result == CHUNK_WAIT;) {
		err = input_try_fill(in, sizeof(header));
		if (err || (input_len(in) < sizeof(header) && !in->eof))
			break;
		if (input_len(in) < sizeof(header)) {
			if (chunks->skipped_bytes)
				skip(chunks, input_len(in));
			input_consume(in, input_len(in));
			*result = CHUNK_EOF;
		} else if (!parse_header(input_data(in), &header)) {
			resynchronize(chunks);
		} else {
			err = input_try_fill(in, sizeof(header) + header.stored_size);
			if (!err && input_len(in) >= sizeof(header) + header.stored_size)
				err = take(chunks, &header, result);
			else if (!err && in->eof)
				err = take_cut(chunks, &header, result);
			else
				break;
		}
	}
	return err;
}
