/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a folder a journal, for one recorder, and keeps its files private. */
#ifndef NSDUMP_RECORD_JOURNAL_FOLDER_H
#define NSDUMP_RECORD_JOURNAL_FOLDER_H

#include <sys/types.h>

#include "journal/catalog.h"

#define JOURNAL_LOCK JOURNAL_MARK ".lock"
#define JOURNAL_NEEDS JOURNAL_MARK ".needs"
#define JOURNAL_TEMPORARY JOURNAL_MARK ".tmp"
#define NO_GROUP ((gid_t)-1)

struct journal_settings {
	const char *path;
	u64 keep; /* nanoseconds */
	u64 segment_length; /* likewise */
	u64 max_size;
	gid_t group; /* that may read it, or NO_GROUP */
};

/* Start it as JOURNAL_FOLDER_NONE. */
struct journal_folder {
	struct journal_settings settings;
	int dir;
	int lock; /* held for as long as this is open */
};

#define JOURNAL_FOLDER_NONE ((struct journal_folder){ .dir = -1, .lock = -1 })

/* With its `settings` set. Creates it if need be. EBUSY if another recorder has it. */
struct error *journal_folder_open(struct journal_folder *folder);
void journal_folder_close(struct journal_folder *folder);
/* False if the settings' group cannot get in, because a folder with other files keeps its mode. */
bool journal_folder_admits_group(const struct journal_folder *folder);

/*
 * For the process that writes, which has only `dir`: waits for the last recorder's writer to finish.
 * *@mark then tells readers that the journal grows, until it is closed.
 */
struct error *journal_folder_take(struct journal_folder *folder, int *mark);

/* An empty file in place of any that has the @name, for writing. -1 with errno. */
int journal_folder_create(const struct journal_folder *folder, const char *name);

#endif
