// SPDX-License-Identifier: GPL-2.0-or-later
/* The journal's side of the recorder's spool. All but the last function run in its child. */
#include "record/journal/drain.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/open.h"
#include "base/times.h"
#include "capture/reader.h"
#include "record/journal/writer.h"

#define SYNC_PERIOD (2 * NSEC_PER_SEC)

/* It lasts as long as the child. */
static struct {
	struct journal_writer *writer;
	struct source *stream;
	struct input *in; /* the stream's */
	int mark;
	u64 synced;
} drain;

static struct error *begin(struct journal_folder *folder)
{
	/* Opened anew, for a position of its own. */
	int queue = open(FD_LINK(SPOOL_QUEUE), O_RDONLY | O_CLOEXEC);
	struct error *err = queue < 0 ? error_errno("cannot read the recorder's queue") :
					input_from_fd(queue, "the recorder's queue", &drain.in);

	folder->dir = SPOOL_OUTPUT;
	err = err ?: capture_reader_create(drain.in, &drain.stream);
	err = err ?: journal_folder_take(folder, &drain.mark);
	if (!err)
		capture_reader_expect_more(drain.stream, true);
	return err ?: journal_writer_create(folder, spool_tell, &drain.writer);
}

static struct error *take_records(u64 *taken)
{
	const struct nsd_header *rec;
	struct error *err;

	/* Each record is in a buffer of the capture's reader, which is done with it. */
	while (!(err = source_next(drain.stream, &rec)) && rec) {
		err = journal_writer_add(drain.writer, (struct nsd_header *)rec);
		if (err)
			break;
		spool_advance(taken, drain.in->offset);
	}
	return err;
}

static struct error *take_queue(void *data, u64 *taken, bool last)
{
	struct error *err;
	struct stat queue;
	u64 now;

	if (!drain.writer && !fstat(SPOOL_QUEUE, &queue) && !queue.st_size)
		return NULL;
	err = (drain.writer ? NULL : begin(data)) ?: take_records(taken);
	now = times_now(CLOCK_MONOTONIC);
	if (!err && (last || now - drain.synced >= SYNC_PERIOD)) {
		drain.synced = now;
		err = journal_writer_sync(drain.writer);
	}
	if (!err && last)
		close_fd(&drain.mark);
	return err;
}

struct spool_drain journal_drain(struct journal_folder *folder)
{
	return (struct spool_drain){ .take = take_queue,
				     .data = folder,
				     .period_ms = SYNC_PERIOD / NSEC_PER_MSEC };
}
