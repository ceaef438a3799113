/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NSDUMP_BASE_FILE_H
#define NSDUMP_BASE_FILE_H

#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"

/* Whether @path, which may be NULL, names standard input or output. */
bool is_dash(const char *path);
/* stat(), where "-" is standard input. */
int stat_input(const char *path, struct stat *st);

/*
 * Replaces the contents of @buf with a small file's, followed by a NUL that len does not count.
 * More than @limit bytes give EFBIG. For trusted paths, such as those of /proc and /sys.
 */
struct error *file_read_at(int dirfd, const char *path, size_t limit, struct buf *buf);
/* The same from an open descriptor, from its position on. */
struct error *file_read_fd(int fd, const char *name, size_t limit, struct buf *buf);

/* Tells readers that the file grows, until the last copy of @fd is closed. It stops nobody. */
void file_mark_being_written(int fd);
bool file_is_being_written(int fd);

#endif
