// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/object.h"

#include <errno.h>
#include <string.h>

#include <zstd.h>

#include "base/file.h"
#include "base/open.h"

#define ZSTD_LEVEL 3
#define OBJECT_LIMIT ((size_t)1 << 30)

void object_path(u64 object, char path[OBJECT_PATH_MAX])
{
	snprintf(path, OBJECT_PATH_MAX, JOURNAL_SYMBOLS "/%016llx.zst", object);
}

bool object_parse_name(const char *name, u64 *object)
{
	char path[OBJECT_PATH_MAX];

	*object = strtoull(name, NULL, 16);
	object_path(*object, path);
	return !strcmp(name, path + sizeof(JOURNAL_SYMBOLS));
}

void object_add_frame(struct buf *frames, const void *data, size_t size)
{
	char *room = buf_reserve(frames, ZSTD_compressBound(size));
	ZSTD_CCtx *zstd = room ? ZSTD_createCCtx() : NULL;

	if (zstd) {
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
		size = ZSTD_compress2(zstd, room, ZSTD_compressBound(size), data, size);
	}
	if (!zstd || ZSTD_isError(size))
		frames->failed = true;
	else
		frames->len += size;
	ZSTD_freeCCtx(zstd);
}

static void add_intact_frames(const struct buf *frames, struct buf *data)
{
	for (size_t at = 0, stored; at < frames->len && data->len < OBJECT_LIMIT; at += stored) {
		u64 size = ZSTD_getFrameContentSize(frames->data + at, frames->len - at);
		char *room = size <= OBJECT_PIECE_MAX ? buf_reserve(data, size) : NULL;

		stored = ZSTD_findFrameCompressedSize(frames->data + at, frames->len - at);
		if (!room || ZSTD_isError(stored) ||
		    ZSTD_decompress(room, size, frames->data + at, stored) != size)
			return;
		data->len += size;
	}
}

struct error *object_read(const struct catalog *catalog, u64 object, u64 wanted, struct buf *data)
{
	CLEANUP(buf_deinit) struct buf frames = { 0 };
	char path[OBJECT_PATH_MAX];
	AUTO_CLOSE int fd = -1;
	struct error *err;

	object_path(object, path);
	fd = open_regular(catalog->dir, path);
	err = fd < 0 ? error_errno("%s", path) : file_read_fd(fd, path, OBJECT_LIMIT, &frames);
	data->len = 0;
	if (!err)
		add_intact_frames(&frames, data);
	if (data->failed)
		return error_first(error_oom(), err);
	if (!err && data->len < wanted)
		err = error_new(EIO, "%s is damaged", path);
	return error_wrap(err, "%s", catalog->path);
}
