/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a journal's references to its objects back into the records of files. For reader.c. */
#ifndef NSDUMP_JOURNAL_STORED_H
#define NSDUMP_JOURNAL_STORED_H

#include "journal/catalog.h"

/* All zeros but for `catalog` has given nothing. */
struct stored_reader {
	const struct catalog *catalog;
	struct table by_id; /* -> struct given_file */
	struct table by_object; /* -> the id that was given its data */
	struct table awaited; /* the ids of mapped files that have no outcome yet -> since when */
	struct given_file *giving; /* whose data is being given, or NULL */
	u64 giving_until;
};

void stored_reader_deinit(struct stored_reader *reader);

/* Sees each record, and may change it. An NSD_FILE_STORED may add a note to @out. */
struct error *stored_reader_take(struct stored_reader *reader, struct nsd_header *rec,
				 struct buf *out);
/* Appends the next piece of the data that the last record stood for. False if there is none. */
bool stored_reader_give(struct stored_reader *reader, u64 time, struct buf *out);

#endif
