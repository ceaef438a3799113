/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening files that someone else controls. Each gives a descriptor, or -1 with errno. */
#ifndef NSDUMP_BASE_OPEN_H
#define NSDUMP_BASE_OPEN_H

#include <limits.h>

#include "base/buf.h"

/*
 * For reading, and only if it is a regular file (else EMEDIUMTYPE): a device or FIFO is never
 * opened. With @root_fd the path and its links stay below that; -1 is this process's own view.
 */
int open_regular(int root_fd, const char *path);
/* The same for an O_PATH descriptor, which stays the caller's. */
int open_regular_again(int path_fd);

/* With O_PATH and @flags. The path and its links stay below @root_fd. */
int open_in_root(int root_fd, const char *path, int flags);
/* The name in /proc by which a descriptor's file can be reached. It lasts to the block's end. */
#define FD_LINK(fd) fd_link((char[32]){ 0 }, fd)
const char *fd_link(char link[32], int fd);
/* As the kernel shows it; empty if it does not. */
void path_of_fd(int fd, char path[PATH_MAX]);

/* The real path of a file at @relative to this program's folder, to be freed; NULL if none is. */
char *path_beside_program(const char *relative);

/* An anonymous file with these contents. */
int open_in_memory(const void *data, size_t size);

/* What is left of @path below @directory, empty or from its slash on; NULL if it is not there. */
const char *path_below(const char *path, const char *directory);

/* The length of a leading /sysroot/ostree/deploy/OS/deploy/COMMIT, with or without /sysroot; or 0. */
size_t ostree_prefix_len(const char *path);

#endif
