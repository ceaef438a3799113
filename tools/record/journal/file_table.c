// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/journal/file_table.h"

#include <errno.h>

#include "base/hash.h"
#include "journal/object.h"
#include "record/consumer.h"

/* So much waits in memory in case a sample needs it, which spares the disk most brief programs. */
#define UNSAVED_BY_CHOICE ((u64)2 << 20)
/* And so much while the disk has no room. */
#define UNSAVED_MAX ((u64)16 << 20)
/* A file comes and is let go about when its mappings do, but not in step with them. */
#define GRACE (10 * NSEC_PER_SEC)

struct journal_file {
	u64 id;
	struct nsd_file *outcome; /* the latest, or NULL */
	struct stored_object *object; /* or NULL */
	struct buf frames; /* the data that is not in the object yet */
	u64 size; /* of its data, with that */
	u64 saved; /* and without */
	u64 hash; /* of its data */
	u64 needed_in; /* the number of the last segment that refers to it, or 0 */
	u64 seen;
	enum nsd_miss lost; /* why some of its data was given up */
	bool receiving; /* data has come, and its outcome has not */
	bool owed; /* it is needed, and the latest news of it is in no segment */
	bool forgotten; /* by the recorder */
	bool was_in_use; /* when that was last looked at */
};

static void drop_frames(struct journal_files *files, struct journal_file *file)
{
	files->unsaved -= file->frames.len;
	buf_deinit(&file->frames);
}

static void drop_data(struct journal_files *files, struct journal_file *file)
{
	drop_frames(files, file);
	store_release(files->store, file->object);
	file->object = NULL;
	file->size = file->saved = file->hash = 0;
	file->lost = NSD_MISS_NONE;
}

static void file_free(struct journal_files *files, struct journal_file *file)
{
	drop_data(files, file);
	free(file->outcome);
	free(file);
}

void journal_files_deinit(struct journal_files *files)
{
	table_for_each(slot, &files->by_id)
		file_free(files, slot->pointer);
	table_deinit(&files->by_id);
	buf_deinit(&files->made);
}

/* NULL without memory. */
static struct journal_file *get_file(struct journal_files *files, u64 id)
{
	struct journal_file *file = table_get_ptr(&files->by_id, id);

	if (!file) {
		file = calloc(1, sizeof(*file));
		if (!file || !table_put_ptr(&files->by_id, id, file)) {
			free(file);
			files->failed = true;
			return NULL;
		}
	}
	file->id = id;
	file->seen = files->excerpt->now;
	return file;
}

/* False if its data is still waiting for room. */
static bool save(struct journal_files *files, struct journal_file *file)
{
	struct slice frames = { .at = file->frames.data, .len = file->frames.len };
	/* A JIT's map grows, and so is nobody else's. */
	u64 name = file_kind_grows(file->outcome->kind) ?
			   hash_bytes(&file->id, sizeof(file->id), file->hash) :
			   file->hash;
	struct error *err =
		frames.len ? store_save(files->store, name, frames, &file->object) : NULL;
	int code = err ? err->code : 0;

	error_free(err);
	if (code && code != EFBIG && files->unsaved <= UNSAVED_MAX)
		return false;
	if (code)
		file->lost = code == EFBIG ? NSD_MISS_TOO_LARGE : NSD_MISS_FAILED;
	else if (frames.len)
		file->saved = file->size;
	drop_frames(files, file);
	return true;
}

static void put_made(struct journal_files *files, const struct nsd_header *rec)
{
	files->failed |= !rec;
	if (rec && files->excerpt->is_open)
		files->excerpt->put(files->excerpt, rec);
	files->made.len = 0;
}

static void put_outcome(struct journal_files *files, const struct journal_file *file)
{
	const struct nsd_file *told = file->outcome;
	const char *detail = record_text(told, told->detail);
	struct buf *out = &files->made;
	struct nsd_file rec = *told;

	if (file->lost) {
		rec.miss = file->lost;
		detail = file->lost == NSD_MISS_TOO_LARGE ?
				 "it did not fit within half of --max-size" :
				 "the journal's disk had no room for it";
	}
	record_begin(out, NSD_FILE);
	rec.build_id =
		record_add_bytes(out, 0, record_bytes(told, told->build_id), told->build_id.size);
	rec.path = record_add_text(out, 0, record_text(told, told->path));
	rec.detail = record_add_text(out, 0, detail);
	put_made(files, record_end(out, 0, &rec, files->excerpt->now));
}

static void tell(struct journal_files *files, struct journal_file *file)
{
	file->owed =
		!file->outcome || file->receiving || !files->excerpt->is_open || !save(files, file);
	files->has_debts |= file->owed;
	if (file->owed)
		return;
	if (file->object) {
		file->object->last_segment = store_last(files->store)->number;
		put_made(files, record_put(&files->made, NSD_FILE_STORED,
					   &(struct nsd_file_stored){ .file_id = file->id,
								      .object = file->object->name,
								      .size = file->saved },
					   files->excerpt->now));
	}
	put_outcome(files, file);
	if (file->outcome->same_as && files->excerpt->is_open)
		journal_files_need(files, file->outcome->same_as);
}

void journal_files_need(struct journal_files *files, u64 id)
{
	struct journal_file *file = get_file(files, id);
	u64 segment = store_last(files->store)->number;

	if (!file || (file->needed_in == segment && !file->owed))
		return;
	file->needed_in = segment;
	tell(files, file);
}

static void take_data(struct journal_files *files, const struct nsd_file_data *piece)
{
	struct journal_file *file = get_file(files, piece->file_id);
	const void *data = record_bytes(piece, piece->data);

	if (!file)
		return;
	if (!piece->offset)
		drop_data(files, file);
	file->receiving = true;
	if (piece->offset != file->size && !file->lost)
		file->lost = NSD_MISS_FAILED;
	if (file->lost)
		return;
	files->unsaved -= file->frames.len;
	object_add_frame(&file->frames, data, piece->data.size);
	files->unsaved += file->frames.len;
	files->failed |= file->frames.failed;
	file->hash = hash_bytes(data, piece->data.size, file->hash);
	file->size += piece->data.size;
}

static void take_outcome(struct journal_files *files, const struct nsd_file *rec)
{
	struct journal_file *file = get_file(files, rec->file_id);
	struct nsd_file *copy = file ? realloc(file->outcome, rec->header.size) : NULL;

	files->failed |= !copy;
	if (!copy)
		return;
	file->outcome = memcpy(copy, rec, rec->header.size);
	file->receiving = false;
	/* Also for the segment before this one, whose reader looks ahead. */
	if (file->needed_in)
		tell(files, file);
	else if (files->unsaved > UNSAVED_BY_CHOICE)
		save(files, file);
}

bool journal_files_take(struct journal_files *files, const struct nsd_header *rec)
{
	struct journal_file *file;

	if (rec->id == NSD_FILE_DATA) {
		take_data(files, record_as(rec, nsd_file_data));
	} else if (rec->id == NSD_FILE) {
		take_outcome(files, record_as(rec, nsd_file));
	} else if (rec->id == RECORD_FILE_FORGOTTEN) {
		file = get_file(files, record_as(rec, file_forgotten)->file_id);
		if (file)
			file->forgotten = true;
	} else {
		return false;
	}
	return true;
}

/* Only a program's id comes again after the last process that had it. */
static bool is_over(struct journal_file *file, bool in_use, u64 now)
{
	/* The last lines of a JIT's map come after its mappings have gone. */
	if (in_use || file->was_in_use)
		file->seen = now;
	file->was_in_use = in_use;
	if (!file->outcome || file->receiving || file->owed)
		return now - file->seen > LONGEST_EXTRACTION &&
		       (file->forgotten || !file->outcome || file->outcome->kind != NSD_FILE_ELF);
	return now - file->seen > GRACE && (file->forgotten || file->outcome->kind != NSD_FILE_ELF);
}

static void pay_debts(struct journal_files *files)
{
	VEC(struct journal_file *) owed = { 0 };

	files->has_debts = false;
	table_for_each(slot, &files->by_id) {
		struct journal_file *file = slot->pointer;

		files->failed |= file->owed && !vec_push(&owed, file);
	}
	vec_for_each(file, &owed)
		tell(files, *file);
	vec_deinit(&owed);
}

struct file_tidying {
	struct journal_files *files;
	const struct table *in_use;
};

static bool free_if_over(void *context, struct table_slot *slot)
{
	const struct file_tidying *tidying = context;
	struct journal_files *files = tidying->files;

	if (!is_over(slot->pointer, table_get(tidying->in_use, slot->key), files->excerpt->now))
		return false;
	file_free(files, slot->pointer);
	return true;
}

void journal_files_tidy(struct journal_files *files)
{
	CLEANUP(table_deinit) struct table in_use = { 0 };
	bool ok;

	if (files->has_debts)
		pay_debts(files);
	ok = excerpt_list_files(files->excerpt, &in_use);
	table_for_each(slot, &files->by_id) {
		const struct journal_file *file = slot->pointer;

		ok = ok && (!file->outcome || table_put(&in_use, file->outcome->same_as, 1));
	}
	files->failed |= !ok;
	if (ok)
		table_remove_if(&files->by_id, free_if_over,
				&(struct file_tidying){ .files = files, .in_use = &in_use });
}
