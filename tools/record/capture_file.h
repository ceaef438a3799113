/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The consumer that writes one capture to a file, a pipe, or a drain such as the journal's. */
#ifndef NSDUMP_RECORD_CAPTURE_FILE_H
#define NSDUMP_RECORD_CAPTURE_FILE_H

#include "capture/writer.h"
#include "record/consumer.h"
#include "record/spool.h"

struct capture_file {
	struct consumer consumer;
	struct spool spool;
	struct capture_writer *writer;
	u64 max_size; /* 0 for no limit */
	bool ended;
};

/* The last three are as for spool_init(). Needs capture_file_deinit() on failure too. */
struct error *capture_file_init(struct capture_file *file, u64 max_size, int fd, const char *name,
				const struct spool_drain *drain);
/* Harmless on all zeros. A child process goes on writing what is still unwritten. */
void capture_file_deinit(struct capture_file *file);

static inline u64 capture_file_unwritten(const struct capture_file *file)
{
	return capture_writer_size(file->writer) - file->spool.written;
}

#endif
