/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder gives each file once. This keeps its data as an object, and refers to that in every
 * segment whose samples need it.
 */
#ifndef NSDUMP_RECORD_JOURNAL_FILE_TABLE_H
#define NSDUMP_RECORD_JOURNAL_FILE_TABLE_H

#include "record/excerpt.h"
#include "record/journal/store.h"

/* All zeros but for the first two has no file. */
struct journal_files {
	struct journal_store *store;
	struct excerpt *excerpt; /* the open segment's records go to its put() */
	bool failed; /* for want of memory */

	/* Private. */
	struct table by_id;
	struct buf made;
	u64 unsaved; /* bytes */
	bool has_debts;
};

void journal_files_deinit(struct journal_files *files);

/* Takes NSD_FILE_DATA, NSD_FILE and RECORD_FILE_FORGOTTEN. False for other records. */
bool journal_files_take(struct journal_files *files, const struct nsd_header *rec);
/* The open segment refers to the file. */
void journal_files_need(struct journal_files *files, u64 id);
/* Now and then: saves what found no room before, and forgets what nothing can need any more. */
void journal_files_tidy(struct journal_files *files);

#endif
