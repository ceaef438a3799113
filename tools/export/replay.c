// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/replay.h"

#include <fcntl.h>

#include "base/open.h"
#include "base/temporary.h"
#include "capture/reader.h"

#define ZSTD_LEVEL 1
#define NAME "a temporary file"

struct error *replay_init(struct replay *replay, const char *folder)
{
	struct error *err = NULL;
	int fd = -1;

	if (!folder)
		err = temporary_open(&fd);
	else if ((fd = temporary_open_in(folder)) < 0)
		err = error_errno("cannot write in %s", folder);
	err = err ?: capture_writer_create(fd, folder ?: NAME, ZSTD_LEVEL, &replay->writer);
	if (err)
		close_fd(&fd);
	replay->fd = fd;
	return err;
}

void replay_deinit(struct replay *replay)
{
	if (replay->writer)
		close_fd(&replay->fd);
	capture_writer_destroy(replay->writer);
	replay->writer = NULL;
}

struct error *replay_add(struct replay *replay, const struct nsd_header *rec)
{
	return rec->id == NSD_STREAM_END ? NULL : capture_writer_add(replay->writer, rec);
}

struct error *replay_end(struct replay *replay, u64 time)
{
	struct nsd_header end = { .id = NSD_STREAM_END,
				  .fixed_size = sizeof(end),
				  .size = sizeof(end),
				  .timestamp = time };

	return capture_writer_add(replay->writer, &end) ?: capture_writer_flush(replay->writer);
}

struct error *replay_open(const struct replay *replay, struct source **ret)
{
	int fd = open(FD_LINK(replay->fd), O_RDONLY | O_CLOEXEC);
	struct input *in;

	if (fd < 0)
		return error_errno("cannot read " NAME);
	return input_from_fd(fd, NAME, &in) ?: capture_reader_create(in, ret);
}
