/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /proc/PID/maps. */
#ifndef NSDUMP_RECORD_MAPS_FILE_H
#define NSDUMP_RECORD_MAPS_FILE_H

#include "base/buf.h"

struct maps_entry {
	u64 start;
	u64 length;
	u64 file_offset;
	u64 device;
	u64 inode;
	bool executable;
	const char *path; /* in the text; as perf gives it, so //anon where there is none */
};

/* Gives the text, or NULL. */
char *maps_read(s32 pid, struct buf *text);
/* Appends the lines of executable mappings. */
void maps_add_code(s32 pid, struct buf *lines);
/* Takes the line at *@at, which it changes. False after the last. */
bool maps_next(char **at, struct maps_entry *entry);

#endif
