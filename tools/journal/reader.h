/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a part of a journal as one stream, as far as it has been written. */
#ifndef NSDUMP_JOURNAL_READER_H
#define NSDUMP_JOURNAL_READER_H

#include "journal/catalog.h"

/* A task is sampled for a moment after its exit, and its container named after its birth. */
#define JOURNAL_MARGIN (10 * NSEC_PER_SEC)

struct journal_part {
	u64 since, until; /* on the timeline. The stream begins earlier and ends a little later */
	bool tasks_only; /* leave out mappings and symbols */
};

#define JOURNAL_WHOLE ((struct journal_part){ .until = TIME_MAX })

/* The stream's times are the timeline's less this, so that its first boot has its own. */
u64 journal_base(const struct catalog *catalog, struct journal_part part);

/*
 * Opens only the segments that @part needs, as it comes to them. What is damaged or has gone is
 * told in the stream. @catalog stays the caller's, and is copied.
 */
struct error *journal_reader_create(const struct catalog *catalog, struct journal_part part,
				    struct source **ret);
/* At the stream's end: whether the part has a file whose symbols may be still to come. */
bool journal_reader_awaits_symbols(const struct source *source);

/* The whole journal in the folder @path, or else the capture there. "-" is standard input. */
struct error *journal_or_capture_open(const char *path, struct source **ret);

/*
 * @model has read @part, in which @task did not end. Gives it the task's end, if the journal has
 * that. It reads the start of a few segments, and one whole. The model takes no more records then.
 */
struct error *journal_find_end(const struct catalog *catalog, struct journal_part part,
			       struct model *model, const struct task *task);

#endif
