/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading /proc, where a file that has vanished or is forbidden is routine rather than an error. */
#ifndef NSDUMP_BASE_PROC_FILE_H
#define NSDUMP_BASE_PROC_FILE_H

#include <dirent.h>

#include "base/buf.h"

#define PROC_SELF (-1)

/* Replaces the contents of @text, and ends them with a NUL. Gives 0 or an errno value. */
int proc_read(int dirfd, const char *path, struct buf *text);

/* The inode in a link such as "ns/pid". 0, with errno set, if it cannot be read. */
u32 proc_ns_inum(int dirfd, const char *path);

/* The next numbered entry of /proc or of a "task" folder; 0 after the last. */
s32 proc_next_id(DIR *dir);
/* That entry's folder, or PROC_SELF's; -1 with errno set. */
int proc_open_id(int dirfd, s32 id);
/* @pid, or a live thread of it if its leader has exited, which leaves most of /proc/PID empty. */
s32 proc_live_thread(s32 pid);

/* What follows @key, such as "\nUid:", in the text of a status file; or NULL. */
const char *proc_value(const char *text, const char *key);

#endif
