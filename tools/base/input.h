/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Buffered reading from a file or a pipe, with look-ahead, so formats can be told by content.
 * What starts with the byte order mark of UTF-16 is given as UTF-8, the mark too, and its offsets
 * count that.
 */
#ifndef NSDUMP_BASE_INPUT_H
#define NSDUMP_BASE_INPUT_H

#include <iconv.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/slice.h"

struct input {
	char *name; /* for messages: the path, or "standard input" */
	int fd;
	bool seekable; /* a regular file */
	bool growing; /* set by the user of a file that is being written: see input_try_fill() */
	bool eof; /* the descriptor has no more; the buffer still may */
	u64 offset; /* of the next unconsumed byte */
	u64 file_size; /* if seekable */
	char *buffer;
	size_t start;
	size_t end;
	size_t cap;
	iconv_t utf16; /* or NULL */
	struct buf undecoded; /* the start of a character, or of the byte order mark */
};

/* "-" is standard input. A directory gives EISDIR. */
struct error *input_open(const char *path, struct input **ret);
/* Takes @fd over, also on failure. */
struct error *input_from_fd(int fd, const char *name, struct input **ret);
void input_close(struct input *in);

/* The buffered bytes. They move with the next fill, and are not aligned. */
static inline const char *input_data(const struct input *in)
{
	return in->buffer + in->start;
}

static inline size_t input_len(const struct input *in)
{
	return in->end - in->start;
}

static inline struct slice input_slice(const struct input *in)
{
	return (struct slice){ .at = input_data(in), .len = input_len(in) };
}

static inline void input_consume(struct input *in, size_t size)
{
	in->start += size;
	in->offset += size;
}

/* Waits until @size bytes are buffered or the input ends. The caller bounds @size. */
struct error *input_fill(struct input *in, size_t size);
/*
 * The same without waiting: fewer bytes and no `eof` means "poll the descriptor" or, at the present
 * end of a `growing` file, "try later".
 */
struct error *input_try_fill(struct input *in, size_t size);

/* At the end of a file: whether its writer is still at work, or was when the end was met. */
bool input_is_being_written(const struct input *in);

/* Forwards on any input, backwards only on a seekable one. Stops at the end of a pipe. */
struct error *input_seek(struct input *in, u64 offset);

/*
 * Consumes a line and gives it with its ending, if it has one; valid until the next fill.
 * *@line is NULL at the end. A line of more than @limit bytes gives E2BIG.
 */
struct error *input_line(struct input *in, size_t limit, const char **line, size_t *len);

/*
 * Reads all of @in into the empty @text, without a byte order mark and followed by a NUL that len
 * does not count. More than @limit bytes give EFBIG. Closes @in.
 */
struct error *input_read_text(struct input *in, size_t limit, struct buf *text);

#endif
