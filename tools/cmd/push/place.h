/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a journal has been sent, and the file that remembers it. docs/fleet.md has its fields. */
#ifndef NSDUMP_CMD_PUSH_PLACE_H
#define NSDUMP_CMD_PUSH_PLACE_H

#include "cmd/push/sender.h"
#include "journal/catalog.h"

/* It goes by a segment, since a journal's timeline moves when a boot expires. Zeros are its start. */
struct journal_place {
	u64 segment, segment_wall; /* these tell it from any other, also of a journal made anew */
	u64 previous_wall; /* of the segment before it, or 0 */
	u64 time; /* the first that is still to be sent, on the monotonic clock of that boot */
	u64 wall_time; /* the same moment */
	u64 requests_done, requests_length; /* of an interval of that length from then on */
};

/* The place of @time on the timeline. @catalog has a segment. */
struct journal_place place_at(const struct catalog *catalog, u64 time);
/* The reverse. If its segment has expired, that is the next one's start, and *@lost the time between. */
u64 place_find(const struct journal_place *place, const struct catalog *catalog, u64 *lost);

struct place_file {
	int fd; /* -1 if the place is not remembered */
	char *path;
	struct push_totals earlier; /* of the runs before this one */
};

#define PLACE_FILE_NONE ((struct place_file){ .fd = -1 })

/* The file that is used without --state, for what @key describes. Makes its folder. */
struct error *place_default_path(const char *key, struct buf *path);
/* Makes or reads it, and locks it against another pusher. */
struct error *place_file_open(struct place_file *file, const char *path,
			      struct journal_place *place);
/* @totals are those of this run. */
struct error *place_file_write(const struct place_file *file, const struct journal_place *place,
			       const struct push_totals *totals);
/* Waits for the disk. */
struct error *place_file_sync(const struct place_file *file);
void place_file_close(struct place_file *file);

#endif
