/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /proc/PID/maps. */
#ifndef NSDUMP_RECORD_FILES_MAPS_FILE_H
#define NSDUMP_RECORD_FILES_MAPS_FILE_H

#include "base/buf.h"
#include "stacks/mapping.h"

#define DELETED " (deleted)"

/* Puts all the lines in @text, and gives the first; or NULL. */
char *maps_read(s32 pid, struct buf *text);
/* Appends the lines of executable mappings. */
void maps_add_code(s32 pid, struct buf *lines);
/*
 * Takes the line at *@at, which it changes. False after the last. The path points into the line,
 * and is as perf gives it: //anon where there is none.
 */
bool maps_next(char **at, struct mapping *mapping);
/* This process's mapping that starts at @address. Its path is not valid. */
bool maps_find_own(unsigned long address, struct mapping *mapping);

/* The length of a mapping's path without DELETED. */
size_t undeleted_len(const char *path);

#endif
