/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each distinct mapped file a key, and extracts its symbols once. A new mapping tends to be
 * brief, so its file is copied at once. A file that was mapped before the recording is not touched
 * until a sample needs it.
 */
#ifndef NSDUMP_RECORD_FILES_MAPPED_FILES_H
#define NSDUMP_RECORD_FILES_MAPPED_FILES_H

#include "elf/unwind_table.h"
#include "record/context.h"
#include "stacks/mapping.h"

/* Where and when a file was mapped, and so a way to it. */
struct mapping_site {
	struct file_origin origin;
	const struct mapping *mapping;
	u64 time;
};

/* All zeros but for `context` is an empty set. */
struct mapped_files {
	struct record_context *context;
	struct table by_key;
	struct table by_version;
	struct table finding; /* new mappings whose search has not ended */
	struct table listed; /* -> key; to be emptied after each round of reading /proc */
	struct table
		aliases; /* the key of a mapping whose file turned out to be known -> its key */
	struct table kept_aliases; /* those that outlast the next sweep */
	struct table tables; /* a hash of what was extracted -> struct unwind_table */
	u64 last_key;
	u64 vdso_key;
	u64 forgotten_misses;
	u64 generation; /* how many sweeps there have been */
	u64 growth; /* roughly the memory that was taken since the last */
};

/* Once no job is left. */
void files_deinit(struct mapped_files *files);

/* These give a key, or 0 without memory: for a mapping from the module, from perf, from /proc. */
u64 files_add_held(struct mapped_files *files, const struct mapping_site *site,
		   const struct nsd_mapped *rec);
u64 files_add(struct mapped_files *files, const struct mapping_site *site);
u64 files_add_listed(struct mapped_files *files, const struct mapping_site *site);
u64 files_add_vdso(struct mapped_files *files);

/* The file's id in the present recording, which gets its symbols if it is new to that; or 0. */
u64 files_id(struct mapped_files *files, u64 key);

/* The module's last word on a mapping of the file. Its hold lasts until files_leave(). */
void files_add_at_exit(struct mapped_files *files, u64 key, const struct mapping_site *site,
		       const struct nsd_mapped *rec);
/* A process that mapped the file has ended. */
void files_leave(struct mapped_files *files, u64 key);

/* A sample has touched the file. */
void files_need(struct mapped_files *files, u64 key, const struct mapping_site *site);
/* False while it is being made. Then *@table lasts as long as @files, or is NULL for none. */
bool files_find_table(const struct mapped_files *files, u64 key, const struct unwind_table **table);
/*
 * A sweep forgets the files that were neither mapped since the last sweep nor kept for this one, and
 * frees their tables. Keep each file that a mapping has first.
 */
void files_keep(struct mapped_files *files, u64 key);
void files_sweep(struct mapped_files *files);

/* How many of the files that samples touched are not in the recording. */
u64 files_missed(const struct mapped_files *files);

#endif
