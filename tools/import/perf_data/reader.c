// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/reader.h"

#include <errno.h>

#define INFLATE_STEP ((size_t)256 << 10)

enum framing {
	FRAME_WHOLE,
	FRAME_PARTIAL,
	FRAME_BAD,
};

/* @size gets how many bytes it takes to say more, or the size of the whole record. */
static inline enum framing frame(struct cursor c, struct perf_record *rec, size_t *size)
{
	*size = PERF_HEADER_SIZE;
	if (c.left < PERF_HEADER_SIZE)
		return FRAME_PARTIAL;
	rec->type = cursor_u32(&c);
	rec->misc = cursor_u16(&c);
	*size = cursor_u16(&c);
	if (!rec->type || rec->type >= RECORD_IMPLAUSIBLE || *size < PERF_HEADER_SIZE)
		return FRAME_BAD;
	rec->body = cursor_split(&c, *size - PERF_HEADER_SIZE, 1);
	return c.overrun ? FRAME_PARTIAL : FRAME_WHOLE;
}

static struct error *inflate_more(struct perf_reader *reader)
{
	struct buf *plain = &reader->plain;
	ZSTD_outBuffer out = { .size = INFLATE_STEP };

	if (reader->plain_used) {
		plain->len -= reader->plain_used;
		memmove(plain->data, plain->data + reader->plain_used, plain->len);
		reader->plain_used = 0;
	}
	out.dst = buf_reserve(plain, INFLATE_STEP);
	if (!out.dst)
		return error_oom();
	if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &reader->packed)))
		reader->ending = PERF_DAMAGED;
	plain->len += out.pos;
	reader->inflated += out.pos;
	if (reader->inflated > PERF_MAX_INFLATED)
		return error_new(E2BIG, "a compressed record grows to more than %d bytes",
				 PERF_MAX_INFLATED);
	reader->zstd_has_more = out.pos == out.size || reader->packed.pos < reader->packed.size;
	return NULL;
}

/* All the compressed records of a file are one zstd stream. */
static struct error *start_inflating(struct perf_reader *reader, const struct perf_record *rec)
{
	struct cursor c = rec->body;

	if (rec->type == RECORD_COMPRESSED2) {
		u64 size = cursor_u64(&c);

		c = cursor_split(&c, size, 1);
	}
	if (c.overrun) {
		reader->ending = PERF_DAMAGED;
		return NULL;
	}
	if (!reader->zstd) {
		reader->zstd = ZSTD_createDCtx();
		if (!reader->zstd)
			return error_oom();
		ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, PERF_MAX_WINDOW_LOG);
	}
	reader->packed = (ZSTD_inBuffer){ .src = c.at, .size = c.left };
	reader->zstd_has_more = c.left;
	reader->inflated = 0;
	return NULL;
}

static bool take_inflated(struct perf_reader *reader, struct perf_record *rec)
{
	size_t left = reader->plain.len - reader->plain_used, size;
	enum framing framing;

	if (!left)
		return false;
	framing = frame((struct cursor){ .at = reader->plain.data + reader->plain_used,
					 .left = left,
					 .swapped = reader->swapped },
			rec, &size);
	if (framing == FRAME_WHOLE)
		reader->plain_used += size;
	else if (framing == FRAME_BAD)
		reader->ending = PERF_DAMAGED;
	return framing == FRAME_WHOLE;
}

static bool is_text(const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((u8)data[i] < ' ' && !memchr("\n\r\t\033", data[i], 4))
			return false;
	return true;
}

static struct error *explain_bad_frame(struct perf_reader *reader)
{
	struct input *in = reader->in;
	struct error *err = input_fill(in, INFLATE_STEP);

	if (reader->end == UINT64_MAX && in->eof && is_text(input_data(in), input_len(in)))
		reader->ending = PERF_TRAILING_TEXT;
	else
		reader->ending = PERF_DAMAGED;
	return err;
}

static struct error *take_stored(struct perf_reader *reader, struct perf_record *rec)
{
	struct input *in = reader->in;
	bool mid_record = reader->plain_used < reader->plain.len;

	while (in->offset < reader->end) {
		struct cursor c = { .at = input_data(in),
				    .left = input_len(in),
				    .swapped = reader->swapped };
		size_t size;
		enum framing framing = frame(c, rec, &size);
		struct error *err;

		if (framing == FRAME_BAD || size > reader->end - in->offset)
			return explain_bad_frame(reader);
		if (framing == FRAME_WHOLE) {
			input_consume(in, size);
			return NULL;
		}
		if (in->eof) {
			mid_record |= c.left || reader->end != UINT64_MAX;
			break;
		}
		err = input_fill(in, size);
		if (err)
			return err;
	}
	reader->ending = mid_record ? PERF_CUT : PERF_WHOLE;
	return NULL;
}

/* Two kinds of record are followed by bytes that their size does not count. */
static struct error *skip_payload(struct perf_reader *reader, struct perf_record *rec)
{
	struct input *in = reader->in;
	u64 size = rec->type == RECORD_AUXTRACE ? cursor_u64(&rec->body) : cursor_u32(&rec->body);
	u64 target = in->offset + size;
	struct error *err;

	rec->body.left = 0;
	if (size > reader->end - in->offset) {
		reader->ending = PERF_DAMAGED;
		return NULL;
	}
	err = input_seek(in, in->seekable ? min(target, in->file_size) : target);
	if (in->offset != target)
		reader->ending = PERF_CUT;
	return err;
}

struct error *perf_reader_next(struct perf_reader *reader, struct perf_record *rec)
{
	struct error *err = NULL;

	while (!err && !take_inflated(reader, rec) && !reader->ending) {
		if (reader->zstd_has_more) {
			err = inflate_more(reader);
			continue;
		}
		err = take_stored(reader, rec);
		if (err || reader->ending)
			break;
		if (rec->type == RECORD_AUXTRACE || rec->type == RECORD_TRACING_DATA)
			return skip_payload(reader, rec);
		if (rec->type != RECORD_COMPRESSED && rec->type != RECORD_COMPRESSED2)
			break;
		err = start_inflating(reader, rec);
	}
	return err;
}

void perf_reader_deinit(struct perf_reader *reader)
{
	input_close(reader->in);
	ZSTD_freeDCtx(reader->zstd);
	buf_deinit(&reader->plain);
}
