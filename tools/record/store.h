/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts that save files have in common. */
#ifndef NSDUMP_RECORD_STORE_H
#define NSDUMP_RECORD_STORE_H

#include "base/table.h"
#include "live/module/hold.h"
#include "record/pool.h"
#include "record/sink.h"

struct store {
	struct sink sink;
	struct pool pool;
	struct hold *hold; /* NULL if the module holds nothing */
	bool everything; /* there are no samples to tell what is needed */
	u32 extract_flags; /* EXTRACT_* */
	s64 realtime_offset;
	s64 boottime_offset;
	unsigned int keepers; /* see jit.c */
	/* Called between the pieces of a large file. False: the time is up. */
	bool (*breathe)(struct store *store);
};

/*
 * Writes a job's data as the pieces of @file, from its data_size on, which grows. If not all of it
 * could be written, the result gets a miss.
 */
void store_put_data(struct store *store, struct nsd_file *file, struct job_result *result);
/* Writes the file's record, with the result's miss, detail and build id. */
void store_put_file(struct store *store, struct nsd_file file, const char *path,
		    const struct job_result *result);

#endif
