// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

#define READ_SIZE ((size_t)128 << 10)

static struct error *describe(struct input *in)
{
	struct stat st;
	off_t position;

	if (fstat(in->fd, &st))
		return error_errno("%s", in->name);
	if (S_ISDIR(st.st_mode))
		return error_new(EISDIR, "%s: is a directory", in->name);
	/* Offsets count from where we began, which only suits a file that began at its start. */
	position = lseek(in->fd, 0, SEEK_CUR);
	in->seekable = S_ISREG(st.st_mode) && position == 0;
	in->file_size = in->seekable ? (u64)st.st_size : 0;
	return NULL;
}

struct error *input_from_fd(int fd, const char *name, struct input **ret)
{
	struct input *in = calloc(1, sizeof(*in));
	struct error *err;

	if (!in) {
		close(fd);
		return error_oom();
	}
	in->fd = fd;
	in->name = strdup(name);
	in->cap = 2 * READ_SIZE;
	in->buffer = malloc(in->cap);
	err = in->name && in->buffer ? describe(in) : error_oom();
	if (err) {
		input_close(in);
		return err;
	}
	*ret = in;
	return NULL;
}

struct error *input_open(const char *path, struct input **ret)
{
	bool standard = !strcmp(path, "-");
	const char *name = standard ? "standard input" : path;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) :
			    open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? error_errno("%s", name) : input_from_fd(fd, name, ret);
}

void input_close(struct input *in)
{
	if (!in)
		return;
	close(in->fd);
	if (in->utf16)
		iconv_close(in->utf16);
	buf_deinit(&in->undecoded);
	free(in->name);
	free(in->buffer);
	free(in);
}

/* Makes room for @size bytes from the first unconsumed one, and for a read worth making. */
static bool make_room(struct input *in, size_t size)
{
	char *grown;

	if (in->cap - in->start >= size && in->cap - in->end >= READ_SIZE / 2)
		return true;
	memmove(in->buffer, input_data(in), input_len(in));
	in->end -= in->start;
	in->start = 0;
	if (in->cap >= size + READ_SIZE)
		return true;
	size = max(size + READ_SIZE, in->cap * 2);
	grown = realloc(in->buffer, size);
	if (!grown)
		return false;
	in->buffer = grown;
	in->cap = size;
	return true;
}

static bool readable(const struct input *in, int timeout_ms)
{
	struct pollfd pollfd = { .fd = in->fd, .events = POLLIN };

	return in->seekable || poll(&pollfd, 1, timeout_ms) > 0;
}

/* Moves every whole character from `undecoded` to the buffer. A broken one becomes U+FFFD. */
static struct error *decode_utf16(struct input *in)
{
	char *from = in->undecoded.data, *to;
	size_t left = in->undecoded.len, room = 3 * left;

	if (!make_room(in, input_len(in) + room))
		return error_oom();
	to = in->buffer + in->end;
	while (iconv(in->utf16, &from, &left, &to, &room) == (size_t)-1 &&
	       (errno == EILSEQ || in->eof)) {
		to = mempcpy(to, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER));
		from += min(left, sizeof(u16));
		left -= min(left, sizeof(u16));
	}
	in->end = (size_t)(to - in->buffer);
	memmove(in->undecoded.data, from, left);
	in->undecoded.len = left;
	return NULL;
}

/* Takes in the @size bytes that were just read to the end of the buffer. */
static struct error *take_read(struct input *in, size_t size)
{
	const char *data = in->buffer + in->end;
	struct slice start;

	if (!in->utf16 && !in->undecoded.len &&
	    (in->offset || in->end || !size || (u8)*data < 0xfe)) {
		in->end += size;
		return NULL;
	}
	buf_add(&in->undecoded, data, size);
	if (in->undecoded.failed)
		return error_oom();
	start = (struct slice){ .at = in->undecoded.data, .len = in->undecoded.len };
	if (!in->utf16 && (slice_starts(start, "\xff\xfe") || slice_starts(start, "\xfe\xff"))) {
		iconv_t utf16 = iconv_open("UTF-8", *start.at == '\xff' ? "UTF-16LE" : "UTF-16BE");

		if ((intptr_t)utf16 == -1)
			return error_new(
				ENOTSUP,
				"%s: is UTF-16, for which iconv has no converter here; save it as UTF-8",
				in->name);
		in->utf16 = utf16;
	}
	if (in->utf16)
		return decode_utf16(in);
	/* One byte may still be half of a mark. */
	if (start.len > 1 || in->eof) {
		if (!make_room(in, start.len))
			return error_oom();
		memcpy(in->buffer, start.at, start.len);
		in->end = start.len;
		in->undecoded.len = 0;
	}
	return NULL;
}

static struct error *fill(struct input *in, size_t size, bool wait)
{
	struct error *err = NULL;

	while (!err && input_len(in) < size && !in->eof && (wait || readable(in, 0))) {
		ssize_t got;

		if (!make_room(in, size))
			return error_oom();
		got = read(in->fd, in->buffer + in->end, in->cap - in->end);
		if (!got && in->growing && !wait)
			break;
		if (got >= 0) {
			in->eof = !got;
			err = take_read(in, (size_t)got);
		} else if (errno == EAGAIN) {
			readable(in, wait ? -1 : 0);
		} else if (errno != EINTR) {
			return error_errno("cannot read %s", in->name);
		}
	}
	return err;
}

struct error *input_fill(struct input *in, size_t size)
{
	return fill(in, size, true);
}

struct error *input_try_fill(struct input *in, size_t size)
{
	return fill(in, size, false);
}

bool input_is_being_written(const struct input *in)
{
	struct stat st;

	return in->seekable &&
	       (file_is_being_written(in->fd) ||
		(!fstat(in->fd, &st) && (u64)st.st_size > in->offset + input_len(in)));
}

static struct error *skip_to(struct input *in, u64 offset)
{
	while (in->offset < offset) {
		struct error *err = input_fill(in, 1);

		if (err || !input_len(in))
			return err;
		input_consume(in, (size_t)min((u64)input_len(in), offset - in->offset));
	}
	return NULL;
}

struct error *input_seek(struct input *in, u64 offset)
{
	if (offset >= in->offset && (!in->seekable || offset - in->offset <= input_len(in)))
		return skip_to(in, offset);
	if (!in->seekable)
		return error_new(ESPIPE, "%s: cannot go back in a pipe; save it to a file first",
				 in->name);
	if (lseek(in->fd, (off_t)offset, SEEK_SET) < 0)
		return error_errno("%s: cannot go to byte %llu", in->name, offset);
	in->offset = offset;
	in->start = 0;
	in->end = 0;
	in->eof = false;
	return NULL;
}

struct error *input_line(struct input *in, size_t limit, const char **line, size_t *len)
{
	size_t searched = 0;
	const char *newline;

	for (;;) {
		struct error *err;

		newline = memchr(input_data(in) + searched, '\n', input_len(in) - searched);
		searched = input_len(in);
		if (newline || in->eof || searched > limit)
			break;
		err = input_fill(in, searched + 1);
		if (err)
			return err;
	}
	*len = newline ? (size_t)(newline - input_data(in)) + 1 : searched;
	if (*len > limit)
		return error_new(E2BIG, "%s: the line at byte %llu is longer than %zu bytes",
				 in->name, in->offset, limit);
	*line = *len ? input_data(in) : NULL;
	input_consume(in, *len);
	return NULL;
}

struct error *input_read_text(struct input *in, size_t limit, struct buf *text)
{
	struct error *err = input_fill(in, strlen(BYTE_ORDER_MARK));

	if (slice_starts(input_slice(in), BYTE_ORDER_MARK))
		input_consume(in, strlen(BYTE_ORDER_MARK));
	while (!err && !(err = input_fill(in, 1)) && input_len(in)) {
		buf_add(text, input_data(in), input_len(in));
		input_consume(in, input_len(in));
		if (in->offset > limit)
			err = error_new(EFBIG, "%s: larger than %zu bytes", in->name, limit);
	}
	input_close(in);
	buf_str(text);
	return !err && text->failed ? error_oom() : err;
}
