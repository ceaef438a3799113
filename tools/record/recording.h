/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that belongs to one output: its consumer, its file ids, what it already has, and its counts.
 * The rest of the recorder can outlast it. The first error sticks, and ends the writing.
 */
#ifndef NSDUMP_RECORD_RECORDING_H
#define NSDUMP_RECORD_RECORDING_H

#include "base/table.h"
#include "record/consumer.h"
#include "record/helpers/job.h"

struct recording_totals {
	u64 samples;
	u64 tasks;
	u64 lost_samples;
	u64 lost_events; /* mappings too */
};

/* A lasting thing's file id in the latest recording that has referred to it. */
struct file_ref {
	u64 id;
	u64 recording; /* its serial */
};

struct recording {
	struct consumer *consumer;
	void (*tell)(const char *note); /* gets each note too; may be NULL */
	struct error *error;
	struct recording_totals totals;
	u64 dumps;
	u64 now; /* the time for the records that are made here */
	u64 read_until; /* how far the first stages have come: a file that is added now waits for that */
	bool refuses_samples; /* set by the recorder, which is out of time: they are counted */
	bool forgets; /* set by the recorder: files may be let go, so none stands for another's data */
	bool overflowed; /* something did not fit */

	/* Private. */
	u64 serial;
	u64 last_file_id;
	u64 refused_samples, refused_events;
	struct table seen_tasks; /* tid -> the start time, plus 1, of the last task to have it */
	struct table by_content; /* the hash of an ELF file's data -> its id */
	struct table cut_files; /* ids whose data was not all written */
	struct table kernel_symbols; /* start -> a hash of the name that it last had */
	STAILQ_HEAD(, file_write) writes;
	struct buf scratch;
};

void recording_init(struct recording *recording, struct consumer *consumer);
void recording_deinit(struct recording *recording);
/* Takes @err over. NULL is no failure. */
void recording_fail(struct recording *recording, struct error *err);

/* False if the record was not taken. */
bool recording_add(struct recording *recording, const struct nsd_header *rec);
void recording_note(struct recording *recording, const char *fmt, ...) PRINTF(2, 3);
/* Does nothing if the address already has that name. */
void recording_add_kernel_symbol(struct recording *recording, struct nsd_kernel_symbol rec,
				 const char *name, const char *module);

/* Gives @ref an id in this recording. True if it had none, and so nothing of it was written. */
bool recording_refer(struct recording *recording, struct file_ref *ref);
/*
 * Queues the result's data, to follow the @file.data_size bytes that the id already has, and then
 * the file's record. An ELF file that another id has too is not written again.
 */
void recording_add_file(struct recording *recording, struct nsd_file file, const char *path,
			const struct job_result *result);
/* Queues a record to follow the files, and the records that are still in the stages before this. */
void recording_add_in_turn(struct recording *recording, const struct nsd_header *rec);
/* Queues a RECORD_FILE_FORGOTTEN, if the recording `forgets` and @ref has an id in it. */
void recording_forget_file(struct recording *recording, struct file_ref ref);
/* Writes some of what is queued. True if more could be written at once. */
bool recording_write_files(struct recording *recording);
/* Whether some of the file's data found no room or no time. */
bool recording_has_cut(const struct recording *recording, u64 file_id);

/* Gives up the data that is still queued, and ends the stream. */
void recording_end(struct recording *recording);

#endif
