// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/header.h"

#include <errno.h>

#include "base/buf.h"
#include "base/output.h"
#include "base/temporary.h"

#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE_BARE 72 /* from before there were features */
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16

struct section {
	u64 offset;
	u64 size;
};

struct header_reader {
	struct input *in;
	struct perf_header *header;
	struct perf_meta *meta;
};

static struct error *copy_all(struct input *in, int fd, const char *name)
{
	while (input_len(in)) {
		struct error *err = write_all(fd, name, input_data(in), input_len(in));

		input_consume(in, input_len(in));
		if (!err)
			err = input_fill(in, 1);
		if (err)
			return err;
	}
	return lseek(fd, 0, SEEK_SET) ? error_errno("%s", name) : NULL;
}

static struct error *make_seekable(struct input **in)
{
	struct input *copy = NULL;
	int fd = -1;
	struct error *err = temporary_open(&fd);

	if (!err)
		err = copy_all(*in, fd, "its copy in TMPDIR");
	if (err) {
		close_fd(&fd);
		return error_wrap(err, "cannot be read from a pipe without a copy");
	}
	err = input_from_fd(fd, (*in)->name, &copy);
	if (err)
		return err;
	input_close(*in);
	*in = copy;
	return NULL;
}

static struct section take_section(struct cursor *c)
{
	u64 offset = cursor_u64(c);

	return (struct section){ .offset = offset, .size = cursor_u64(c) };
}

/* Reads a section into @buf. A part that lies outside the file sets `overrun`. */
static struct error *load(const struct header_reader *r, struct section section, struct buf *buf,
			  struct cursor *c)
{
	u64 file_size = r->in->file_size;
	ssize_t got;

	*c = (struct cursor){ .at = "", .left = 0, .swapped = r->header->swapped };
	c->overrun = section.offset > file_size || section.size > file_size - section.offset;
	if (c->overrun || !section.size)
		return NULL;
	if (section.size > PERF_MAX_SECTION)
		return error_new(E2BIG, "a part of its header is larger than %d bytes",
				 PERF_MAX_SECTION);
	if (!buf_reserve(buf, section.size))
		return error_oom();
	got = pread(r->in->fd, buf->data, section.size, (off_t)section.offset);
	if (got < 0)
		return error_errno("cannot read its header");
	*c = (struct cursor){ .at = buf->data,
			      .left = (size_t)got,
			      .swapped = c->swapped,
			      .overrun = (u64)got < section.size };
	return NULL;
}

static struct error *bad_header(void)
{
	return error_new(EBADMSG, "its header is cut short or damaged, so no sample can be read; "
				  "copy or record the file again");
}

static struct error *read_events(const struct header_reader *r, struct section attrs,
				 u64 entry_size)
{
	CLEANUP(buf_deinit) struct buf list = { 0 }, id_list = { 0 };
	u64 id_bytes = 0;
	struct cursor c;
	struct error *err = load(r, attrs, &list, &c);

	if (!err && (c.overrun || entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
		     entry_size > attrs.size || attrs.size % entry_size))
		return bad_header();
	while (!err && c.left) {
		struct cursor attr = cursor_split(&c, entry_size - SECTION_SIZE, 1), ids;

		err = load(r, take_section(&c), &id_list, &ids);
		/* Lists that overlap would have us read the file once for every event. */
		id_bytes += ids.left;
		if (!err && (ids.overrun || id_bytes > r->in->file_size))
			err = bad_header();
		if (!err)
			err = perf_meta_add_event(r->meta, attr, ids);
	}
	return err;
}

static bool has_bit(struct cursor bitmap, unsigned int bit, unsigned int word_bits)
{
	cursor_take(&bitmap, bit / word_bits, word_bits / 8);
	return (word_bits == 64 ? cursor_u64(&bitmap) : cursor_u32(&bitmap)) >> bit % word_bits & 1;
}

static struct error *read_features(const struct header_reader *r, struct cursor bitmap, u64 offset)
{
	CLEANUP(buf_deinit) struct buf entry = { 0 }, data = { 0 };
	/* The bitmap is made of longs, of a size that is not given. Every file has a host name. */
	unsigned int word_bits =
		has_bit(bitmap, FEATURE_HOSTNAME, 64) || !has_bit(bitmap, FEATURE_HOSTNAME, 32) ?
			64 :
			32;
	struct error *err = NULL;

	for (unsigned int feature = 0; feature < FEATURE_BITS && !err; feature++) {
		struct cursor c;

		if (!has_bit(bitmap, feature, word_bits))
			continue;
		/* This one is known by its bit alone, and the samples depend on it. */
		r->meta->in_folder |= feature == FEATURE_DIR_FORMAT;
		if (perf_meta_wants_feature(feature)) {
			err = load(r, (struct section){ .offset = offset, .size = SECTION_SIZE },
				   &entry, &c);
			if (!err && !c.overrun)
				err = load(r, take_section(&c), &data, &c);
			r->header->features_cut |= c.overrun;
			if (!err && !c.overrun)
				err = perf_meta_add_feature(r->meta, feature, c);
		}
		offset += SECTION_SIZE;
	}
	return err;
}

static struct error *read_file_mode(const struct header_reader *r, u64 header_size)
{
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	struct section attrs, data;
	struct cursor c;
	u64 entry_size;
	struct error *err = load(
		r, (struct section){ .offset = 0, .size = min(header_size, (u64)FILE_HEADER_SIZE) },
		&bytes, &c);

	if (err)
		return err;
	cursor_take(&c, 1, PIPE_HEADER_SIZE);
	entry_size = cursor_u64(&c);
	attrs = take_section(&c);
	data = take_section(&c);
	take_section(&c); /* event types, which no perf since 2013 writes */
	if (c.overrun || data.offset < FILE_HEADER_SIZE_BARE || data.offset > INT64_MAX ||
	    data.size > INT64_MAX - data.offset)
		return bad_header();
	r->header->unfinished = !data.size;
	if (data.size)
		r->header->data_end = data.offset + data.size;

	err = read_events(r, attrs, entry_size);
	if (!err && data.size)
		err = read_features(r, c, r->header->data_end);
	if (!data.size)
		r->meta->in_folder = has_bit(c, FEATURE_DIR_FORMAT, 64);
	return err ? err : input_seek(r->in, min(data.offset, r->in->file_size));
}

struct error *perf_header_read(struct input **in, struct perf_header *header,
			       struct perf_meta *meta)
{
	struct error *err = input_fill(*in, PIPE_HEADER_SIZE);
	struct cursor c = { .at = input_data(*in), .left = input_len(*in) };
	const char *magic = cursor_take(&c, 1, PERF_MAGIC_SIZE);
	u64 size;

	if (err || !magic)
		return err ? err : bad_header();
	if (!perf_has_magic(magic, PERF_MAGIC_SIZE))
		return error_new(EBADMSG, "is not perf.data");
	/* The magic number of version 1 does not show the byte order, but the header's size does. */
	c.swapped = cursor_u64(&(struct cursor){ .at = c.at, .left = c.left }) > UINT32_MAX;
	*header = (struct perf_header){ .data_end = UINT64_MAX, .swapped = c.swapped };
	size = cursor_u64(&c);
	if (size == PIPE_HEADER_SIZE) {
		input_consume(*in, PIPE_HEADER_SIZE);
		return NULL;
	}
	if (size < FILE_HEADER_SIZE_BARE)
		return bad_header();
	err = (*in)->seekable ? NULL : make_seekable(in);
	return err ? err :
		     read_file_mode(
			     &(struct header_reader){ .in = *in, .header = header, .meta = meta },
			     size);
}
