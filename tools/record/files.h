/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each distinct mapped file an id, and saves its symbols once. A new mapping tends to be
 * brief, so its file is copied at once. A file that was mapped before the recording is not touched
 * until a sample needs it.
 */
#ifndef NSDUMP_RECORD_FILES_H
#define NSDUMP_RECORD_FILES_H

#include "record/store.h"

struct mapping {
	struct origin origin; /* the process that has it */
	u64 start;
	u64 length;
	u64 file_offset;
	u64 device; /* this and the inode are as perf gives them, not as stat() does */
	u64 inode;
	const char *path;
	u64 time; /* a moment at which it was there */
};

struct files {
	struct store *store;
	struct table by_id;
	struct table by_stamp;
	struct table by_data; /* hash of what was saved -> id */
	struct table finding; /* new mappings whose search has not ended */
	struct table listed; /* -> id; to be emptied after each round of reading /proc */
	u64 vdso_id;
	u64 missed; /* of those that samples need */
};

/* Once no job is left. */
void files_deinit(struct files *files);

/* These give an id, or 0 without memory: for a mapping from the module, from perf, from /proc. */
u64 files_add_held(struct files *files, const struct mapping *mapping,
		   const struct nsd_mapped *rec);
u64 files_add(struct files *files, const struct mapping *mapping);
u64 files_add_listed(struct files *files, const struct mapping *mapping);
u64 files_add_vdso(struct files *files);

/* The module's last word on a mapping of file @id. Its hold lasts until files_leave(). */
void files_add_at_exit(struct files *files, u64 id, struct mapping mapping,
		       const struct nsd_mapped *rec);
/* A process that mapped the file has ended. */
void files_leave(struct files *files, u64 id);

/* A sample has touched the file. Only the origin, the range and the time of @where are used. */
void files_need(struct files *files, u64 id, const struct mapping *where);
/* Whether nothing that happens to its mappings makes a difference any more. */
bool files_is_settled(const struct files *files, u64 id);

#endif
