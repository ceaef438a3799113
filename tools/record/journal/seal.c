// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A segment is written in chunks of a few seconds, so that a crash costs little. Those compress
 * badly, so it is written once more when it ends. A reader sees the one file or the other.
 */
#include <errno.h>

#include "capture/writer.h"
#include "record/journal/store.h"

#define ZSTD_LEVEL 9
/* The most that one damaged byte can cost. */
#define LONGEST_CHUNK (200 * NSEC_PER_SEC)

static struct error *copy_records(struct source *source, struct capture_writer *writer)
{
	const struct nsd_header *rec;
	bool dumped = false;
	struct error *err;
	u64 began = 0;

	while (!(err = source_read(source, &rec)) && rec) {
		/* In a chunk of its own, the first statedump can be read alone. */
		bool ends_chunk = rec->timestamp - began >= LONGEST_CHUNK ||
				  (rec->id == NSD_DUMP_END && !dumped);

		if (rec->id == NSD_LOST && record_as(rec, nsd_lost)->kind == NSD_LOST_BYTES)
			break;
		dumped |= rec->id == NSD_DUMP_END;
		began = ends_chunk ? rec->timestamp : began;
		err = capture_writer_add(writer, rec);
		if (!err && (ends_chunk || rec->id == NSD_STREAM_END))
			err = capture_writer_flush(writer);
		if (err || rec->id == NSD_STREAM_END)
			return err;
	}
	return err ?: error_new(EIO, "it is not whole");
}

void store_seal_last(struct journal_store *store)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct capture_writer *writer = NULL;
	int dir = store->folder->dir;
	char name[SEGMENT_NAME_MAX];
	AUTO_CLOSE int fd = -1;
	struct error *err;

	if (store_last(store)->bytes <= DISK_BLOCK)
		return;
	err = store_make_room(store, store_last(store)->bytes) ?:
		      segment_open(&store->catalog, store_last(store), &source);
	if (!err)
		fd = journal_folder_create(store->folder, JOURNAL_TEMPORARY);
	err = err ?: capture_writer_create(fd, "", ZSTD_LEVEL, &writer);
	if (!err) {
		capture_writer_pack(writer);
		err = copy_records(source, writer);
	}
	segment_name(store_last(store), name);
	if (!err && !fdatasync(fd) && !renameat(dir, JOURNAL_TEMPORARY, dir, name))
		store_resize_last(store, capture_writer_size(writer));
	else
		unlinkat(dir, JOURNAL_TEMPORARY, 0);
	capture_writer_destroy(writer);
	error_free(err);
}
