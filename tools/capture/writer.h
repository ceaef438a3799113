/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes records as a capture. It only appends, so the same bytes serve a pipe and a file. */
#ifndef NSDUMP_CAPTURE_WRITER_H
#define NSDUMP_CAPTURE_WRITER_H

#include "capture/record.h"

struct capture_writer;

/* @fd stays the caller's. @zstd_level 0 does not compress. Writes nothing yet. */
struct error *capture_writer_create(int fd, const char *name, int zstd_level,
				    struct capture_writer **ret);
/* From now on, a writer that compresses packs its chunks first: slower, and far smaller. */
void capture_writer_pack(struct capture_writer *writer);
/* Does not flush. */
void capture_writer_destroy(struct capture_writer *writer);

/*
 * Adds a record, and writes a chunk when one is full. The caller provides the start and end
 * records. A timestamp that goes backwards is raised to the one before it.
 */
struct error *capture_writer_add(struct capture_writer *writer, const struct nsd_header *rec);
/* Writes what has been added. What is flushed survives the writer's death. */
struct error *capture_writer_flush(struct capture_writer *writer);

/* The bytes written so far, and at most how many more a flush would write. */
u64 capture_writer_size(const struct capture_writer *writer);
u64 capture_writer_pending(const struct capture_writer *writer);

#endif
