// SPDX-License-Identifier: GPL-2.0-or-later
/* A C library lists its open streams, and has the first in one of its variables. Each is tried. */
#include "record/files/stdio_buffer.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/open.h"
#include "base/slice.h"
#include "record/files/maps_file.h"

#define MAX_BUFFER ((u64)64 << 10)
#define MAX_VARIABLES ((u64)64 << 10)
#define MAX_READS 4096

/* Words of a FILE. */
#define STREAM_WORDS 16
#define WRITE_POSITION 5
#define GLIBC_FLAGS 0
#define GLIBC_WRITE_START 4
#define GLIBC_NEXT 13
#define GLIBC_FD 14
#define MUSL_WRITE_START 7
#define MUSL_BUFFER 11
#define MUSL_NEXT 14
#define MUSL_FD 15

#define GLIBC_MAGIC 0xfbad
/* musl allocates a stream and its buffer together. */
#define MUSL_BUFFER_WITHIN 512

struct stdio_stream {
	u64 start, end; /* of what is not flushed */
	u64 next;
	int fd;
};

struct stream_search {
	const struct file_origin *origin;
	const char *path;
	int memory;
	size_t reads;
};

static bool read_stream(struct stream_search *search, u64 address, struct stdio_stream *stream)
{
	u64 words[STREAM_WORDS];
	bool is_glibc;

	if (!address || address % sizeof(u64) || search->reads++ >= MAX_READS ||
	    pread(search->memory, words, sizeof(words), (off_t)address) != sizeof(words))
		return false;
	is_glibc = (u16)(words[GLIBC_FLAGS] >> 16) == GLIBC_MAGIC;
	*stream = (struct stdio_stream){
		.start = words[is_glibc ? GLIBC_WRITE_START : MUSL_WRITE_START],
		.end = words[WRITE_POSITION],
		.next = words[is_glibc ? GLIBC_NEXT : MUSL_NEXT],
		.fd = (int)words[is_glibc ? GLIBC_FD : MUSL_FD],
	};
	return is_glibc || words[MUSL_BUFFER] - address - sizeof(words) < MUSL_BUFFER_WITHIN;
}

static struct slice base_name(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	return (struct slice){ .at = name, .len = undeleted_len(name) };
}

static bool is_wanted(const struct stream_search *search, const struct stdio_stream *stream)
{
	struct slice wanted = base_name(search->path), found;
	AUTO_CLOSE int file = -1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "fd/%d", stream->fd);
	file = origin_open_proc(search->origin, path, O_PATH);
	if (file < 0 || stream->end - stream->start > MAX_BUFFER)
		return false;
	path_of_fd(file, path);
	found = base_name(path);
	return found.len == wanted.len && !memcmp(found.at, wanted.at, found.len);
}

/* Streams that were opened come before the standard ones, which are in the library itself. */
static u64 search_variables(struct stream_search *search, struct placement place, u64 library)
{
	AUTO_FREE u64 *words = malloc(MAX_VARIABLES);
	ssize_t size = words ? pread(search->memory, words, place.length, (off_t)place.start) : 0;
	struct stdio_stream stream;

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(u64); i++)
		for (u64 at = words[i]; at - library >= place.start + place.length - library &&
					read_stream(search, at, &stream);
		     at = stream.next)
			if (is_wanted(search, &stream))
				return at;
	return 0;
}

u64 stdio_find_stream(const struct file_origin *origin, const char *path)
{
	AUTO_CLOSE int memory = origin_open_proc(origin, "mem", O_RDONLY);
	struct stream_search search = { .origin = origin, .path = path, .memory = memory };
	CLEANUP(buf_deinit) struct buf lines = { 0 };
	u64 library = 0, end = 0, found = 0;
	struct mapping it;

	for (char *at = memory < 0 ? NULL : maps_read(origin->pid, &lines);
	     !found && search.reads < MAX_READS && maps_next(&at, &it);) {
		bool is_library = path_is_c_library(it.path);

		/* Its variables that start as zeros go on past the file's end. */
		if (!is_library && (it.inode || it.place.start != end))
			continue;
		library = is_library && !it.place.offset ? it.place.start : library;
		end = is_library ? it.place.start + it.place.length : 0;
		if (is_library && it.place.length > MAX_VARIABLES)
			continue;
		it.place.length = min(it.place.length, MAX_VARIABLES);
		search.reads++;
		found = search_variables(&search, it.place, library);
	}
	return found;
}

bool stdio_read_buffer(const struct file_origin *origin, const char *path, u64 stream,
		       struct buf *bytes)
{
	AUTO_CLOSE int memory = origin_open_proc(origin, "mem", O_RDONLY);
	struct stream_search search = { .origin = origin, .path = path, .memory = memory };
	struct stdio_stream now;
	size_t size;
	char *room;

	if (!read_stream(&search, stream, &now) || !is_wanted(&search, &now))
		return false;
	size = now.end - now.start;
	room = buf_reserve(bytes, size + 1);
	if (!room || pread(memory, room, size, (off_t)now.start) != (ssize_t)size)
		return false;
	bytes->len += size;
	return true;
}
