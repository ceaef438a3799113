// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which segment last needs each object. The file is pairs of 64-bit words: the number of the last
 * segment that it covers with a checksum, and then each object with its segment. Without it, the
 * segments tell the same.
 */
#include <fcntl.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"
#include "record/journal/store.h"

#define NEEDS_LIMIT ((size_t)256 << 20)

struct object_need {
	u64 segment;
	u64 object;
};

static u64 checksum(const struct buf *file)
{
	const struct object_need *head = (const void *)file->data;

	return hash_bytes(head + 1, file->len - sizeof(*head), head->segment);
}

void store_save_needs(const struct journal_store *store)
{
	struct object_need need = { .segment = store_last(store)->number };
	CLEANUP(buf_deinit) struct buf file = { 0 };
	AUTO_CLOSE int fd = -1;

	buf_add(&file, &need, sizeof(need));
	table_for_each(slot, &store->objects) {
		const struct stored_object *object = slot->pointer;

		if (!object->last_segment)
			continue;
		need = (struct object_need){ .segment = object->last_segment,
					     .object = object->name };
		buf_add(&file, &need, sizeof(need));
	}
	if (file.failed)
		return;
	((struct object_need *)(void *)file.data)->object = checksum(&file);
	fd = journal_folder_create(store->folder, JOURNAL_NEEDS);
	if (fd >= 0)
		error_free(write_all(fd, "", file.data, file.len));
}

static void note_need(struct journal_store *store, u64 name, u64 segment)
{
	struct stored_object *object = table_get_ptr(&store->objects, name);

	if (object)
		object->last_segment = max(object->last_segment, segment);
}

/* Gives the number of the last segment that the file covers, or 0. */
static u64 read_file(struct journal_store *store)
{
	CLEANUP(buf_deinit) struct buf file = { 0 };
	struct error *err = file_read_at(store->folder->dir, JOURNAL_NEEDS, NEEDS_LIMIT, &file);
	const struct object_need *needs = (const void *)file.data;
	bool is_good = !err && file.len >= sizeof(*needs) && needs->object == checksum(&file) &&
		       store_last(store) && needs->segment <= store_last(store)->number;

	error_free(err);
	for (size_t i = 1; is_good && i < file.len / sizeof(*needs); i++)
		note_need(store, needs[i].object, needs[i].segment);
	return is_good ? needs->segment : 0;
}

static void read_segment(struct journal_store *store, const struct journal_segment *segment)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = segment_open(&store->catalog, segment, &source);
	const struct nsd_header *rec;

	while (!err && !(err = source_read(source, &rec)) && rec)
		if (rec->id == NSD_FILE_STORED)
			note_need(store, record_as(rec, nsd_file_stored)->object, segment->number);
	/* It may need any of them. */
	if (err)
		table_for_each(slot, &store->objects)
			note_need(store, slot->key, segment->number);
	error_free(err);
}

void store_load_needs(struct journal_store *store)
{
	u64 covered = read_file(store);

	if (!covered)
		unlinkat(store->folder->dir, JOURNAL_NEEDS, 0);
	vec_for_each(segment, &store->catalog.segments)
		if (segment->number > covered)
			read_segment(store, segment);
}
