/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Cuts a recorder's stream into the segments of a journal. It waits for the disk, so the recorder
 * runs it in a process of its own. While the disk is full or failing it only follows the stream, and
 * begins a new segment when it can.
 */
#ifndef NSDUMP_RECORD_JOURNAL_WRITER_H
#define NSDUMP_RECORD_JOURNAL_WRITER_H

#include "record/journal/folder.h"

struct journal_writer;

/* @folder stays the caller's. @tell gets a line when writing pauses or resumes. */
struct error *journal_writer_create(const struct journal_folder *folder,
				    void (*tell)(const char *note), struct journal_writer **ret);
/* Does not sync. */
void journal_writer_destroy(struct journal_writer *writer);

/* Takes the stream's next record, and may change it. After an error, only destroy it. */
struct error *journal_writer_add(struct journal_writer *writer, struct nsd_header *rec);
/* Makes what was added outlast a power cut. The end of the stream or of its first dump does too. */
struct error *journal_writer_sync(struct journal_writer *writer);

#endif
