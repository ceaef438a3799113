/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between mapped_files.c and sweep.c. */
#ifndef NSDUMP_RECORD_FILES_FILE_ENTRY_H
#define NSDUMP_RECORD_FILES_FILE_ENTRY_H

#include "record/files/mapped_files.h"

enum file_state {
	FILE_IDLE,
	FILE_FINDING, /* a helper is reading its version */
	FILE_COPYING,
	FILE_SAVED,
	FILE_MISSED,
	FILE_UNREACHED, /* missed, but another mapping of it may give us a way in */
};

struct mapped_file {
	struct job job; /* its args have the version, and the way to the file */
	struct mapped_files *files;
	u64 key;
	u64 search; /* its key in `finding`, for a new mapping */
	struct file_ref ref;
	const struct unwind_table *table; /* or NULL */
	u64 hold; /* or 0. It may be newer than the job's */
	u64 twin; /* the key of what the module told of it as its process ended, or 0 */
	u64 module_id; /* what the module last called it, or 0 */
	u64 generation; /* in which it was last mapped or kept */
	u64 mapped_at; /* the last time that the module told of */
	enum file_state state;
	bool has_version;
	bool needed;
	char path[];
};

/* By its key, or by that of a mapping whose file turned out to be this one. */
static inline struct mapped_file *files_find(const struct mapped_files *files, u64 key)
{
	return table_get_ptr(&files->by_key, table_get(&files->aliases, key) ?: key);
}

/* Whether a sample touched it, and the recording does not have it. */
bool mapped_file_is_lacking(const struct mapped_file *file);
/* Frees a file that has no job. */
void mapped_file_forget(struct mapped_file *file);

#endif
