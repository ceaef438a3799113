// SPDX-License-Identifier: GPL-2.0-or-later
#include "annotate/rows.h"

#define REPLACEMENT 0xfffd

static void add_utf8(struct buf *text, u32 c)
{
	unsigned int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
	static const u8 lead[] = { 0, 0xc0, 0xe0, 0xf0 };

	buf_add_char(text, (char)(lead[more] | c >> 6 * more));
	while (more--)
		buf_add_char(text, (char)(0x80 | (c >> 6 * more & 0x3f)));
}

static u32 unit_at(const struct rows *rows, size_t at)
{
	const u8 *bytes = (const u8 *)input_data(rows->in) + at;

	return rows->encoding == ENCODING_UTF16LE ? bytes[0] | bytes[1] << 8 :
						    bytes[1] | bytes[0] << 8;
}

/* How many bytes of the input were used: a character may be incomplete. */
static size_t decode_utf16(struct rows *rows)
{
	size_t len = input_len(rows->in), at = 0;

	for (; at + 2 <= len; at += 2) {
		u32 c = unit_at(rows, at), low = at + 4 <= len ? unit_at(rows, at + 2) : 0;
		bool is_high = (c & 0xfc00) == 0xd800;

		if (is_high && at + 4 > len && !rows->in->eof)
			break;
		if (is_high && (low & 0xfc00) == 0xdc00) {
			c = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
			at += 2;
		}
		add_utf8(&rows->text, (c & ~0x7ffU) == 0xd800 ? REPLACEMENT : c);
	}
	if (at < len && rows->in->eof)
		add_utf8(&rows->text, REPLACEMENT);
	return rows->in->eof ? len : at;
}

static size_t decode(struct rows *rows)
{
	struct slice raw = { .at = input_data(rows->in), .len = input_len(rows->in) };

	if (rows->encoding == ENCODING_UNKNOWN) {
		if (raw.len < 2 && !rows->in->eof)
			return 0;
		rows->encoding = slice_starts(raw, "\xff\xfe") ? ENCODING_UTF16LE :
				 slice_starts(raw, "\xfe\xff") ? ENCODING_UTF16BE :
								 ENCODING_BYTES;
	}
	if (rows->encoding != ENCODING_BYTES)
		return decode_utf16(rows);
	buf_add(&rows->text, raw.at, raw.len);
	return raw.len;
}

/* A progress bar's "\r" is no line ending, so it takes two of them and no "\n". */
static void find_newline(struct rows *rows)
{
	struct slice text = rows_pending(rows);
	const char *first = memchr(text.at, '\r', text.len);

	if (memchr(text.at, '\n', text.len))
		rows->newline = '\n';
	else if (first &&
		 (rows->ended || (const char *)memrchr(text.at, '\r', text.len) > first + 1))
		rows->newline = '\r';
}

static void make_room(struct rows *rows)
{
	if (rows->used && rows->used >= rows->text.len / 2) {
		rows->text.len -= rows->used;
		memmove(rows->text.data, rows->text.data + rows->used, rows->text.len);
		rows->used = 0;
	}
	rows_arrival(rows, 0);
	if (rows->first_arrival > rows->arrivals.len / 2) {
		rows->arrivals.len -= rows->first_arrival;
		memmove(rows->arrivals.at, rows->arrivals.at + rows->first_arrival,
			rows->arrivals.len * sizeof(*rows->arrivals.at));
		rows->first_arrival = 0;
	}
}

struct error *rows_fill(struct rows *rows, u64 now, bool *got)
{
	size_t had = input_len(rows->in);
	struct error *err = rows->ended ? NULL : input_try_fill(rows->in, had + 1);

	*got = !rows->ended && (input_len(rows->in) > had || rows->in->eof);
	if (err || !*got)
		return err;
	make_room(rows);
	input_consume(rows->in, decode(rows));
	rows->ended = rows->in->eof;
	if (!rows->newline)
		find_newline(rows);
	/* All of a file was there from the start. */
	if (rows->in->seekable && rows->arrivals.len)
		now = rows->arrivals.at[0].time;
	if (rows->text.failed ||
	    !vec_push(&rows->arrivals,
		      (struct arrival){ rows->offset + rows_pending(rows).len, now }))
		return error_oom();
	return NULL;
}

u64 rows_arrival(struct rows *rows, size_t size)
{
	while (rows->first_arrival + 1 < rows->arrivals.len &&
	       rows->arrivals.at[rows->first_arrival].end < rows->offset + size)
		rows->first_arrival++;
	return rows->arrivals.len ? rows->arrivals.at[rows->first_arrival].time : 0;
}

size_t rows_line_size(const struct rows *rows, struct slice text)
{
	const char *end = rows->newline ? memchr(text.at, rows->newline, text.len) : NULL;

	if (end)
		return (size_t)(end - text.at) + 1;
	return rows->ended ? text.len : 0;
}

struct slice rows_chomp(struct slice line)
{
	if (line.len && line.at[line.len - 1] == '\n')
		line.len--;
	while (line.len && line.at[line.len - 1] == '\r')
		line.len--;
	return line;
}

void rows_deinit(struct rows *rows)
{
	buf_deinit(&rows->text);
	vec_deinit(&rows->arrivals);
}
