/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffered writing that never loses an error, and files that appear whole or not at all. */
#ifndef NSDUMP_BASE_OUTPUT_H
#define NSDUMP_BASE_OUTPUT_H

#include "base/buf.h"
#include "base/output_rules.h"

struct output {
	struct buf buf; /* append here, and call output_drain() now and then */
	int fd;
	char *name;
	char *temporary; /* renamed to `name` by output_commit() */
	unsigned int flags;
	bool unnamed;
	bool owns_fd;
};

/*
 * NULL or "-" is standard output. A regular file is written beside @path and takes its place on
 * commit; a device or FIFO is written directly. @flags are OUTPUT_*.
 */
struct error *output_open(struct output *out, const char *path, unsigned int flags);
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
