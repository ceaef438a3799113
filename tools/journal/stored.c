// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/stored.h"

#include <errno.h>

#include "journal/object.h"

#define PIECE ((u64)256 << 10)

struct given_file {
	u64 id;
	u64 given; /* bytes of its data */
	u64 same_as; /* another id that has its object, or 0 */
	struct buf data; /* of its object, while some of that is still to be given */
	bool has_outcome;
	bool failed;
};

void stored_reader_deinit(struct stored_reader *reader)
{
	table_for_each(slot, &reader->by_id) {
		struct given_file *file = slot->pointer;

		buf_deinit(&file->data);
		free(file);
	}
	table_deinit(&reader->by_id);
	table_deinit(&reader->by_object);
	table_deinit(&reader->awaited);
}

/* NULL without memory. */
static struct given_file *get_file(struct stored_reader *reader, u64 id)
{
	struct given_file *file = table_get_ptr(&reader->by_id, id);

	if (file)
		return file;
	file = calloc(1, sizeof(*file));
	if (!file || !table_put_ptr(&reader->by_id, id, file)) {
		free(file);
		return NULL;
	}
	file->id = id;
	return file;
}

static struct error *take_reference(struct stored_reader *reader, const struct nsd_file_stored *rec,
				    struct buf *out)
{
	u64 first = table_get(&reader->by_object, rec->object);
	struct given_file *file = get_file(reader, rec->file_id);
	struct error *err = NULL;

	if (!file || (!first && !table_put(&reader->by_object, rec->object, rec->file_id ?: 1)))
		return error_oom();
	file->same_as = first != file->id && !file->given ? first : 0;
	if (file->same_as || file->failed || rec->size <= file->given)
		return NULL;
	if (file->data.len < rec->size)
		err = object_read(reader->catalog, rec->object, rec->size, &file->data);
	if (err && err->code == ENOMEM)
		return err;
	if (err)
		record_put_note(out, rec->header.timestamp, "%s; its functions have no names",
				err->message);
	file->failed = err;
	error_free(err);
	reader->giving = file;
	reader->giving_until = min((u64)rec->size, (u64)file->data.len);
	return NULL;
}

static struct error *await(struct stored_reader *reader, u64 id, u64 time)
{
	const struct given_file *file = table_get_ptr(&reader->by_id, id);

	if (!id || (file && file->has_outcome) || table_get(&reader->awaited, id))
		return NULL;
	return table_put(&reader->awaited, id, time ?: 1) ? NULL : error_oom();
}

static struct error *take_outcome(struct stored_reader *reader, struct nsd_file *rec)
{
	struct given_file *file = get_file(reader, rec->file_id);

	if (!file)
		return error_oom();
	file->has_outcome = true;
	table_remove(&reader->awaited, file->id);
	if (file->same_as) {
		rec->same_as = file->same_as;
		rec->data_size = 0;
	}
	return await(reader, rec->same_as, rec->header.timestamp);
}

struct error *stored_reader_take(struct stored_reader *reader, struct nsd_header *rec,
				 struct buf *out)
{
	if (rec->id == NSD_FILE_STORED)
		return take_reference(reader, record_as(rec, nsd_file_stored), out);
	if (rec->id == NSD_FILE)
		return take_outcome(reader, (struct nsd_file *)rec);
	if (rec->id == NSD_MAP)
		return await(reader, record_as(rec, nsd_map)->file_id, rec->timestamp);
	return NULL;
}

bool stored_reader_give(struct stored_reader *reader, u64 time, struct buf *out)
{
	struct given_file *file = reader->giving;
	struct nsd_file_data piece = { 0 };
	size_t at;

	if (!file || file->given >= reader->giving_until) {
		if (file && file->given >= file->data.len)
			buf_deinit(&file->data);
		reader->giving = NULL;
		return false;
	}
	at = record_begin(out, NSD_FILE_DATA);
	piece.file_id = file->id;
	piece.offset = file->given;
	piece.data = record_add_bytes(out, at, file->data.data + file->given,
				      min(reader->giving_until - file->given, PIECE));
	file->given += piece.data.size;
	record_end(out, at, &piece, time);
	return true;
}
