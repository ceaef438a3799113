// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define READ_SIZE 4096

bool is_dash(const char *path)
{
	return path && !strcmp(path, "-");
}

int stat_input(const char *path, struct stat *st)
{
	return is_dash(path) ? fstat(STDIN_FILENO, st) : stat(path, st);
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct buf *buf)
{
	buf->len = 0;
	for (;;) {
		char *room = buf_reserve(buf, READ_SIZE);
		ssize_t got;

		if (!room)
			return error_oom();
		got = read(fd, room, buf->cap - buf->len);
		if (!got) {
			*room = '\0';
			return NULL;
		}
		if (got > 0)
			buf->len += (size_t)got;
		else if (errno != EINTR)
			return error_errno("cannot read %s", name);
		if (buf->len > limit)
			return error_new(EFBIG, "%s: larger than %zu bytes", name, limit);
	}
}

struct error *file_read_at(int dirfd, const char *path, size_t limit, struct buf *buf)
{
	AUTO_CLOSE int fd = openat(dirfd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? error_errno("%s", path) : file_read_fd(fd, path, limit, buf);
}

/* A byte that no file reaches, since some network file systems enforce locks. */
static struct flock writer_lock(short type)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = INT64_MAX - 1, .l_len = 1
	};
}

void file_mark_being_written(int fd)
{
	struct flock lock = writer_lock(F_WRLCK);

	fcntl(fd, F_OFD_SETLK, &lock);
}

bool file_is_being_written(int fd)
{
	struct flock lock = writer_lock(F_RDLCK);

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}
