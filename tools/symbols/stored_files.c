// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/stored_files.h"

#include <string.h>

#include "capture/record.h"
#include "base/open.h"
#include "elf/sandbox.h"

#define MAX_SAME_AS 16

/* The file with this id, made empty if nothing has been seen of it. NULL without memory. */
static struct stored_file *get_file(struct stored_files *store, u64 id)
{
	struct stored_file *file = table_get_ptr(&store->by_id, id);

	if (file)
		return file;
	file = calloc(1, sizeof(*file));
	if (!file || !vec_push(&store->files, file)) {
		free(file);
		return NULL;
	}
	file->id = id;
	return table_put_ptr(&store->by_id, id, file) ? file : NULL;
}

bool stored_file_is_whole(const struct stored_file *file)
{
	return file && file->has_outcome && !file->miss && !file->has_gap && file->data.len &&
	       file->data.len == file->data_size;
}

size_t stored_pieces_at(const struct stored_file *file, u64 time)
{
	return partition_point(i, 0, file->pieces.len, file->pieces.at[i].time <= time);
}

static struct error *add_data(struct stored_files *store, const struct nsd_file_data *piece)
{
	struct stored_file *file = get_file(store, piece->file_id);

	if (!file)
		return error_oom();
	if (file->is_sealed)
		return NULL;
	if (piece->offset != file->data.len || file->data.len > SANDBOX_MAX_MESSAGE)
		file->has_gap = true;
	if (file->has_gap)
		return NULL;
	buf_add(&file->data, record_bytes(piece, piece->data), piece->data.size);
	if (file->data.failed ||
	    !vec_push(&file->pieces, (struct stored_piece){ .end = file->data.len,
							    .time = piece->header.timestamp }))
		return error_oom();
	return NULL;
}

static struct error *add_outcome(struct stored_files *store, const struct nsd_file *rec)
{
	struct stored_file *file = get_file(store, rec->file_id);

	if (!file)
		return error_oom();
	/* Once an ELF file has data and an outcome, others may be pointing at that data. */
	if (file->kind != NSD_FILE_ELF)
		file->kind = rec->kind;
	file->is_sealed = file->kind == NSD_FILE_ELF && file->data.len;
	file->has_outcome = true;
	file->miss = rec->miss;
	file->same_as = rec->same_as;
	file->data_size = rec->data_size;
	file->size = rec->size;
	file->mtime = rec->mtime;
	for (size_t i = file->pieces.len; rec->mtime && i && !file->pieces.at[i - 1].mtime; i--)
		file->pieces.at[i - 1].mtime = rec->mtime;
	build_id_set(&file->build_id, record_bytes(rec, rec->build_id), rec->build_id.size);
	free(file->path);
	free(file->detail);
	file->path = strdup(record_text(rec, rec->path));
	file->detail = strdup(record_text(rec, rec->detail));
	if (!file->path || !file->detail)
		return error_oom();
	if (file->kind == NSD_FILE_ELF && file->build_id.size && stored_file_is_whole(file)) {
		/* One copy of a build can be stripped, and another not. */
		const struct stored_file *other = stored_files_find_build(store, &file->build_id);

		if ((!other || other->data.len < file->data.len) &&
		    !table_put_ptr(&store->by_build_id, build_id_key(&file->build_id), file))
			return error_oom();
	}
	return NULL;
}

struct error *stored_files_apply(struct stored_files *store, const struct nsd_header *rec)
{
	if (rec->id == NSD_FILE_DATA)
		return add_data(store, record_as(rec, nsd_file_data));
	if (rec->id == NSD_FILE)
		return add_outcome(store, record_as(rec, nsd_file));
	return NULL;
}

const struct stored_file *stored_files_find(const struct stored_files *store, u64 id)
{
	const struct stored_file *file = table_get_ptr(&store->by_id, id);

	for (int i = 0; file && file->same_as && !file->miss && i < MAX_SAME_AS; i++)
		file = table_get_ptr(&store->by_id, file->same_as);
	return file;
}

const struct stored_file *stored_files_find_build(const struct stored_files *store,
						  const struct build_id *id)
{
	const struct stored_file *file = table_get_ptr(&store->by_build_id, build_id_key(id));

	return stored_file_is_whole(file) && build_id_matches(&file->build_id, id) ? file : NULL;
}

bool stored_file_differs(const struct stored_file *file, struct extractor *extractor, int fd)
{
	AUTO_CLOSE int own = open_in_memory(file->data.data, file->data.len);

	return extractor_tells_apart(extractor, own, fd);
}

bool stored_files_id_is_shared(const struct stored_files *store, struct extractor *extractor,
			       const struct build_id *id)
{
	const struct stored_file *best = stored_files_find_build(store, id);
	AUTO_CLOSE int fd = -1;

	for (size_t i = 0; best && i < store->files.len; i++) {
		const struct stored_file *file = store->files.at[i];

		if (file == best || !stored_file_is_whole(file) ||
		    !build_id_matches(&file->build_id, id))
			continue;
		if (fd < 0)
			fd = open_in_memory(best->data.data, best->data.len);
		if (stored_file_differs(file, extractor, fd))
			return true;
	}
	return false;
}

void stored_files_deinit(struct stored_files *store)
{
	vec_for_each(file, &store->files) {
		buf_deinit(&(*file)->data);
		vec_deinit(&(*file)->pieces);
		free((*file)->path);
		free((*file)->detail);
		free(*file);
	}
	vec_deinit(&store->files);
	table_deinit(&store->by_id);
	table_deinit(&store->by_build_id);
}
