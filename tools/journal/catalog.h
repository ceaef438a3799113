/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a journal's folder holds, as told by the names of its files. See docs/formats.md.
 *
 * A journal has one timeline: each boot's monotonic clock, moved by that boot's `boot_time` so that
 * it follows the boot before. The first boot's is not moved.
 */
#ifndef NSDUMP_JOURNAL_CATALOG_H
#define NSDUMP_JOURNAL_CATALOG_H

#include "capture/source.h"
#include "model/model.h"

#define DEFAULT_JOURNAL "/var/lib/nsdump"
#define JOURNAL_MARK "nsdump-journal" /* the file that makes a folder a journal */
#define JOURNAL_MARK_TEXT "nsdump journal %u\n"
#define JOURNAL_VERSION 1
#define JOURNAL_SYMBOLS "nsdump-symbols"
#define SEGMENT_NAME_MAX 128
#define BOOT_ID_SIZE 37
#define BOOT_ID_LETTERS "0123456789abcdef-"
/* A file's symbols follow the samples that need them by no more than this. */
#define LONGEST_EXTRACTION (120 * NSEC_PER_SEC)

struct journal_segment {
	/* Its file's name has these. The times are on the monotonic clock of their own boot. */
	u64 number;
	u64 wall; /* `start`, in nanoseconds since the epoch */
	char boot_id[BOOT_ID_SIZE];
	u64 start;
	u64 previous_end; /* of the segment whose number is one less */

	u64 end;
	u64 boot_time;
	bool continues; /* it takes up the stream of the one before, with nothing left out */
	u64 bytes; /* on disk; 0 until catalog_measure() */
};

struct catalog {
	char *path; /* for messages */
	int dir;
	VEC(struct journal_segment) segments; /* the oldest first */
	bool is_recording;
};

/* Whether @path is a folder that is a journal, or one that we may not look into. */
bool is_journal(const char *path);

/* It opens no segment but the last, and those before a missing one. Deinit it on failure too. */
struct error *catalog_open(struct catalog *catalog, const char *path);
/* The same for the folder @dir, which stays the caller's. */
struct error *catalog_open_at(struct catalog *catalog, int dir, const char *path);
/* False without memory. Deinit @to then too. */
bool catalog_copy(struct catalog *to, const struct catalog *from);
/* Harmless on all zeros. */
void catalog_deinit(struct catalog *catalog);
/* Sets each `boot_time` and `continues`, after a change to the segments. */
void catalog_place(struct catalog *catalog);
/* Sets each `bytes`, and gives their sum. */
u64 catalog_measure(struct catalog *catalog);

/* The last segment that starts by @time on the timeline, or else the first. */
size_t catalog_find(const struct catalog *catalog, u64 time);
/* Gives the empty @model the journal's first and last time, its boots, gaps and clock steps. */
struct error *catalog_outline(const struct catalog *catalog, struct model *model);

void segment_name(const struct journal_segment *segment, char name[SEGMENT_NAME_MAX]);
bool segment_parse_name(const char *name, struct journal_segment *segment);
/* The segment's own records, as a capture that need not have an end. */
struct error *segment_open(const struct catalog *catalog, const struct journal_segment *segment,
			   struct source **ret);

/* Calls @visit for each name in the folder @dir until it fails. @path is for messages. */
struct error *folder_for_each(int dir, const char *path,
			      struct error *(*visit)(void *context, const char *name),
			      void *context);
/* What the file takes on disk; 0 if it is not there. */
u64 folder_file_bytes(int dir, const char *name);

#endif
