/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffered writing that never loses an error, and files that appear whole or not at all. */
#ifndef NSDUMP_BASE_OUTPUT_H
#define NSDUMP_BASE_OUTPUT_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

struct output {
	struct buf buf; /* append here, and call output_drain() now and then */
	int fd;
	char *name;
	char *temporary; /* renamed to `name` by output_commit() */
	bool unnamed;
	bool owns_fd;
};

/*
 * NULL or "-" is standard output. A regular file is written beside @path and takes its place on
 * commit; a device or FIFO is written directly. @mode is subject to the umask.
 */
struct error *output_open(struct output *out, const char *path, mode_t mode);
/* Writes to @fd, which stays the caller's. */
struct error *output_from_fd(struct output *out, int fd, const char *name);

/* Writes the buffer out if it has grown large. */
struct error *output_drain(struct output *out);
struct error *output_flush(struct output *out);

/* Flushes, closes and puts the file in place. */
struct error *output_commit(struct output *out);
/* Always needed, and harmless on all zeros. Removes a file that was not committed. */
void output_deinit(struct output *out);

/* All of it or an error, through interruptions and a non-blocking descriptor. */
struct error *write_all(int fd, const char *name, const void *data, size_t size);

#endif
