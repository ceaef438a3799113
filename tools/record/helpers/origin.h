/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ways to a process's files. The recorder keeps no descriptor of them, which would keep their
 * mounts in use: a helper opens what it needs, through the process while that lives, and otherwise
 * through a hold.
 */
#ifndef NSDUMP_RECORD_HELPERS_ORIGIN_H
#define NSDUMP_RECORD_HELPERS_ORIGIN_H

#include <nsstatedump/abi.h>

#include "base/util.h"

struct file_origin {
	s32 pid;
	u32 mnt_ns; /* 0 if not known */
	const char *root; /* its root as a path of ours; NULL if it has none, or none is known */
	u64 hold; /* or 0 */
};

/* The rest is for helpers. These are the parts of a hold, each -1 if it lacks that. */
struct held {
	int file;
	int parent;
	int user_ns;
	int mounts[NSD_MOUNTS];
	const char *place; /* instead of those: what hold_locate() gave */
};

/* @session is the module's, or -1. */
void held_open(struct held *held, int session, u64 hold);
void held_close(struct held *held);

typedef bool (*held_check)(int fd, const void *context);

/* Opens the held file by its place, with O_PATH, or gives -1. Another file may be there by now. */
int held_open_place(const struct held *held, u64 device, held_check is_right, const void *context);

/* Opens an entry of the process's folder in /proc, unless it has left its mount namespace. */
int origin_open_proc(const struct file_origin *origin, const char *name, int flags);

/*
 * Opens @path as the process sees it, with O_PATH and @flags. @held_path is that of the held file,
 * or NULL. Gives -1 with errno.
 */
int origin_open(const struct file_origin *origin, const struct held *held, const char *held_path,
		const char *path, int flags);

#endif
