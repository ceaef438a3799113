// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/jitdump_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/hash.h"

#define LAST_VERSION 2
#define LAST_KNOWN_ID 4
#define PREFIX_SIZE 16
#define LOAD_SIZE 56 /* without its name and code */
#define MOVE_SIZE 64
#define WINDOW_SIZE (128 << 10)
#define LONGEST_REPEAT 8192
#define LOOK_AHEAD (LONGEST_REPEAT + LOAD_SIZE + JITDUMP_MAX_NAME + 1)
#define VAIN_SEARCHES 256 /* for the end of a repeat, in one reading */
#define LONG_PAUSE (3600 * NSEC_PER_SEC)
#define FILE_LIMIT ((u64)16 << 30)
#define REDUCED_LIMIT ((u64)256 << 20)

/* The part of a file that is in memory. */
struct file_window {
	int fd;
	u64 file_size;
	struct slice buffered; /* as if it followed the file */
	u64 start;
	size_t len;
	char *data;
	int error;
	bool swapped;
};

enum jitdump_step jitdump_take_header(struct cursor *bytes, struct jitdump_header *header)
{
	header->magic = cursor_u32(bytes);
	bytes->swapped = header->magic == __builtin_bswap32(JITDUMP_MAGIC);
	header->version = cursor_u32(bytes);
	header->size = cursor_u32(bytes);
	header->machine = cursor_u32(bytes);
	header->unused = cursor_u32(bytes);
	header->pid = cursor_u32(bytes);
	header->time = cursor_u64(bytes);
	header->flags = cursor_u64(bytes);
	if (bytes->overrun)
		return JITDUMP_SHORT;
	if ((header->magic != JITDUMP_MAGIC && !bytes->swapped) || header->version > LAST_VERSION ||
	    header->size < sizeof(*header) || header->flags & ~(u64)JITDUMP_ARCH_TIMESTAMP)
		return JITDUMP_BAD;
	return JITDUMP_TAKEN;
}

static enum jitdump_step take_name(struct cursor bytes, struct jitdump_record *record)
{
	size_t room = record->size - LOAD_SIZE;
	size_t most = min(room, bytes.left);

	most = min(most, (size_t)JITDUMP_MAX_NAME);
	record->name = (struct slice){ .at = bytes.at, .len = strnlen(bytes.at, most) };
	if (record->name.len == room)
		return JITDUMP_BAD;
	return record->name.len == bytes.left ? JITDUMP_SHORT : JITDUMP_TAKEN;
}

enum jitdump_step jitdump_peek_record(struct cursor bytes, struct jitdump_record *record)
{
	*record = (struct jitdump_record){ 0 };
	record->id = cursor_u32(&bytes);
	record->size = cursor_u32(&bytes);
	record->time = cursor_u64(&bytes);
	/* Zeros are room that the writer has yet to fill. */
	if (bytes.overrun || !(record->id | record->size | record->time))
		return JITDUMP_SHORT;
	if (record->id != JITDUMP_LOAD && record->id != JITDUMP_MOVE)
		return record->size < PREFIX_SIZE ? JITDUMP_BAD : JITDUMP_TAKEN;
	if (record->size < (record->id == JITDUMP_LOAD ? LOAD_SIZE : MOVE_SIZE))
		return JITDUMP_BAD;
	record->pid = cursor_u32(&bytes);
	record->tid = cursor_u32(&bytes);
	cursor_u64(&bytes); /* vma, which perf does not use either */
	record->old_start = record->id == JITDUMP_MOVE ? cursor_u64(&bytes) : 0;
	record->start = cursor_u64(&bytes);
	record->length = cursor_u64(&bytes);
	record->index = cursor_u64(&bytes);
	if (bytes.overrun)
		return JITDUMP_SHORT;
	return record->id == JITDUMP_LOAD ? take_name(bytes, record) : JITDUMP_TAKEN;
}

static void put_prefix(struct buf *out, u32 id, size_t size, u64 time)
{
	buf_add(out, (u32[]){ id, (u32)size }, 2 * sizeof(u32));
	buf_add(out, &time, sizeof(time));
}

static void put_reduced(struct buf *out, const struct jitdump_record *record)
{
	bool is_load = record->id == JITDUMP_LOAD;
	u64 code[] = { record->start, record->length, record->index };

	if (!is_load && record->id != JITDUMP_MOVE)
		return;
	put_prefix(out, record->id, is_load ? LOAD_SIZE + record->name.len + 1 : MOVE_SIZE,
		   record->time);
	buf_add(out, (u32[]){ record->pid, record->tid }, 2 * sizeof(u32));
	buf_add(out, &record->start, sizeof(u64));
	if (!is_load)
		buf_add(out, &record->old_start, sizeof(u64));
	buf_add(out, code, sizeof(code));
	if (!is_load)
		return;
	buf_add(out, record->name.at, record->name.len);
	buf_add_char(out, '\0');
}

static void fill_window(struct file_window *window, u64 offset)
{
	u64 left = window->file_size - min(offset, window->file_size);
	ssize_t got = pread(window->fd, window->data, min(left, (u64)WINDOW_SIZE), (off_t)offset);
	u64 end = offset + (u64)max(got, (ssize_t)0), skipped = end - window->file_size;

	window->error = got < 0 ? errno : window->error;
	window->start = offset;
	window->len = end - offset;
	if (skipped < window->buffered.len) {
		size_t more = min(window->buffered.len - skipped, WINDOW_SIZE - window->len);

		memcpy(window->data + window->len, window->buffered.at + skipped, more);
		window->len += more;
	}
}

/* The bytes from @offset on, which never goes back: at least @wanted, if the file has them. */
static struct cursor window_at(struct file_window *window, u64 offset, size_t wanted)
{
	u64 size = window->file_size + window->buffered.len;
	u64 left = size - min(offset, size);

	if (offset + min(left, (u64)wanted) > window->start + window->len)
		fill_window(window, offset);
	return (struct cursor){ .at = window->data + (offset - window->start),
				.left = window->len - (offset - window->start),
				.swapped = window->swapped };
}

static enum nsd_miss refuse(const char **detail, enum nsd_miss miss, const char *why)
{
	*detail = why;
	return miss;
}

/* Leaves the offset at 0 until there is a whole header. */
static enum nsd_miss reduce_header(struct file_window *window, struct jitdump_progress *progress,
				   struct buf *out, const char **detail)
{
	struct cursor bytes = window_at(window, 0, sizeof(struct jitdump_header));
	struct jitdump_header header;
	enum jitdump_step step = jitdump_take_header(&bytes, &header);
	u64 identity = hash_bytes(&header, sizeof(header), 0);

	window->swapped = bytes.swapped;
	if (progress->offset && ((identity != progress->identity && step != JITDUMP_SHORT) ||
				 window->file_size < progress->size))
		return refuse(detail, NSD_MISS_CHANGED, "it was begun anew");
	if (step == JITDUMP_BAD)
		return refuse(detail, NSD_MISS_MALFORMED, "it is no jitdump of a known version");
	if (step == JITDUMP_SHORT || progress->offset)
		return NSD_MISS_NONE;
	progress->offset = header.size;
	progress->identity = identity;
	progress->pid = header.pid;
	header.magic = JITDUMP_MAGIC;
	header.size = sizeof(header);
	buf_add(out, &header, sizeof(header));
	return NSD_MISS_NONE;
}

/* Some writers pad their records. */
static bool is_whole_load(const struct jitdump_record *record)
{
	return record->id == JITDUMP_LOAD &&
	       record->size - LOAD_SIZE - record->name.len - 1 - record->length < sizeof(u64);
}

/* False if it may be no record, but the middle of one. */
static bool is_plausible(const struct jitdump_record *record, u64 last_time)
{
	if (record->id == JITDUMP_LOAD || record->id == JITDUMP_MOVE)
		return record->id == JITDUMP_LOAD ? is_whole_load(record) :
						    record->size == MOVE_SIZE;
	return !last_time || (record->id <= LAST_KNOWN_ID && record->time >= last_time / 2 &&
			      (s64)(record->time - last_time) < (s64)LONG_PAUSE);
}

/*
 * When Python forks, both sides flush its buffer, so the end of a record comes twice. Gives how far
 * on the next load is, if its number shows that none is lost; else 0.
 */
static size_t measure_repeat(struct cursor bytes, const struct jitdump_progress *progress)
{
	struct jitdump_record record;

	for (size_t skipped = 1; skipped <= LONGEST_REPEAT && cursor_take(&bytes, 1, 1); skipped++)
		if (jitdump_peek_record(bytes, &record) == JITDUMP_TAKEN &&
		    is_whole_load(&record) && record.pid == progress->pid)
			return record.index <= progress->last_index + 1 ? skipped : 0;
	return 0;
}

static enum nsd_miss reduce_records(struct file_window *window, struct jitdump_progress *progress,
				    struct buf *out, const char **detail)
{
	size_t before = out->len, searches = VAIN_SEARCHES;

	while (progress->offset && !out->failed) {
		struct cursor bytes = window_at(window, progress->offset, LOOK_AHEAD);
		struct jitdump_record record;
		enum jitdump_step step = jitdump_peek_record(bytes, &record);

		if (progress->reduced + out->len - before > REDUCED_LIMIT)
			return refuse(detail, NSD_MISS_TOO_LARGE, "it has over 256 MiB of names");
		if (progress->offset > FILE_LIMIT)
			return refuse(detail, NSD_MISS_TOO_LARGE, "it has over 16 GiB");
		if (searches &&
		    (step != JITDUMP_TAKEN || !is_plausible(&record, progress->last_time))) {
			size_t repeat = measure_repeat(bytes, progress);

			progress->offset += repeat;
			if (repeat)
				continue;
			searches--;
		}
		if (step == JITDUMP_SHORT)
			break;
		if (step == JITDUMP_BAD)
			return refuse(detail, NSD_MISS_MALFORMED,
				      "a record is too small for its fields");
		put_reduced(out, &record);
		progress->offset += record.size;
		progress->last_time = record.time;
		progress->last_index = max(progress->last_index, record.index);
	}
	return NSD_MISS_NONE;
}

static void set_buffered(struct file_window *window, struct slice buffered)
{
	window->buffered = buffered;
	window->start = window->len = 0;
}

/* The writer runs on, so its buffer counts only if it ends the file with whole records. */
static bool reduce_buffer(struct file_window *window, const struct jitdump_buffer *buffer,
			  struct jitdump_progress *progress, struct buf *out)
{
	u64 end = buffer->file_size + buffer->bytes.len;
	struct jitdump_progress ahead = *progress;
	size_t before = out->len;
	const char *detail;

	set_buffered(window, buffer->bytes);
	if (end != progress->written &&
	    (reduce_records(window, &ahead, out, &detail) || ahead.offset != end)) {
		out->len = before;
		return false;
	}
	progress->written = end;
	progress->complete_at = buffer->time;
	return true;
}

enum nsd_miss jitdump_reduce(int fd, const struct jitdump_buffer *buffer,
			     struct jitdump_progress *progress, struct buf *out,
			     const char **detail)
{
	AUTO_FREE char *data = malloc(WINDOW_SIZE);
	struct file_window window = { .fd = fd, .data = data };
	struct jitdump_progress now = *progress;
	size_t before = out->len;
	struct stat status;
	enum nsd_miss miss;

	if (!data || fstat(fd, &status))
		return refuse(detail, NSD_MISS_FAILED, strerror(errno));
	window.file_size = buffer ? buffer->file_size : (u64)status.st_size;
	if (buffer)
		set_buffered(&window, buffer->bytes);
	miss = reduce_header(&window, &now, out, detail);
	set_buffered(&window, (struct slice){ 0 });
	miss = miss ?: reduce_records(&window, &now, out, detail);
	if (!miss && now.offset) {
		now.size = window.file_size;
		now.unflushed = buffer ? !reduce_buffer(&window, buffer, &now, out) :
					 now.offset != now.size || now.size < now.written;
		if (out->len > before || now.unflushed != progress->unflushed)
			put_prefix(out, now.unflushed ? JITDUMP_UNFLUSHED : JITDUMP_FLUSHED,
				   PREFIX_SIZE, now.unflushed ? now.complete_at : 0);
	}
	if (window.error || out->failed) {
		out->len = before;
		return refuse(detail, NSD_MISS_FAILED, strerror(window.error ?: ENOMEM));
	}
	now.reduced += out->len - before;
	*progress = now;
	return miss;
}
