/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives each distinct mapped file an id, and saves its symbols once. A file is opened as soon as it
 * is seen, and copied when a sample needs it, or else when keeping it open would be in the way.
 */
#ifndef NSDUMP_RECORD_FILES_H
#define NSDUMP_RECORD_FILES_H

#include "record/roots.h"

struct mapping {
	s32 pid;
	u64 start;
	u64 length;
	u64 file_offset;
	u64 device; /* this and the inode are as perf gives them, not as stat() does */
	u64 inode;
	const char *path;
	u64 time; /* 0 if it was found in /proc, and so is older than the recording */
	struct root *root; /* the process's, or NULL */
};

struct files {
	struct store *store;
	struct table by_id;
	struct table by_stamp;
	struct table by_data; /* hash of what was saved -> id */
	struct table searches; /* by path, and not yet begun */
	u64 vdso_id;
	u64 saved;
	u64 missed; /* of those that samples need */
};

/* Once no job is left. */
void files_deinit(struct files *files);

/* These three give an id, or 0 without memory. */
u64 files_add_held(struct files *files, const struct mapping *mapping,
		   const struct nsd_mapped *rec);
/* Through /proc/PID/map_files, else by its path. */
u64 files_add(struct files *files, const struct mapping *mapping);
u64 files_add_vdso(struct files *files, struct root *own);

/* Whether files_need() still makes a difference. */
bool files_is_idle(const struct files *files, u64 id);
/* A sample has touched the file. */
void files_need(struct files *files, u64 id);
/* The process no longer maps the file, so we must not keep that process's mount in use. */
void files_leave(struct files *files, u64 id, s32 pid);

#endif
