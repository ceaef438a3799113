// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files.h"

#include <string.h>

#include "base/hash.h"
#include "record/copy.h"

#define REMEMBERED_MAX 65536

enum file_state {
	FILE_IDLE,
	FILE_FINDING, /* a helper is reading its stamp */
	FILE_COPYING,
	FILE_SAVED,
	FILE_MISSED,
	FILE_UNREACHED, /* missed, but another mapping of it may give us a way in */
};

struct file {
	struct job job; /* its args have the stamp, and the way to the file */
	struct files *files;
	u64 id;
	u64 key; /* in `finding`, for a new mapping */
	u64 hold; /* or 0. It may be newer than the job's */
	u64 twin; /* the id of what the module told of it as its process ended, or 0 */
	enum file_state state;
	bool has_stamp;
	bool needed;
	char path[];
};

static void check_memory(struct files *files, bool enough)
{
	if (!enough)
		sink_fail(&files->store->sink, error_oom());
}

static struct file *file_create(struct files *files, const char *path)
{
	struct file *file = calloc(1, sizeof(*file) + strlen(path) + 1);

	if (file) {
		file->files = files;
		file->id = sink_new_file_id(&files->store->sink);
		file->job.path = strcpy(file->path, path);
		file->needed = files->store->everything;
		if (table_put_ptr(&files->by_id, file->id, file))
			return file;
	}
	free(file);
	check_memory(files, false);
	return NULL;
}

static void file_free(struct file *file)
{
	table_remove(&file->files->by_id, file->id);
	free(file);
}

static bool is_missed(const struct file *file)
{
	return file->state == FILE_MISSED || file->state == FILE_UNREACHED;
}

static bool is_at_rest(const struct file *file)
{
	return file->state == FILE_IDLE || file->state == FILE_UNREACHED;
}

static void set_state(struct file *file, enum file_state state)
{
	file->files->missed -= file->needed && is_missed(file);
	file->state = state;
	file->files->missed += file->needed && is_missed(file);
}

static void release(struct file *file)
{
	hold_release(file->files->store->hold, file->hold, is_at_rest(file));
	file->hold = 0;
}

static void conclude(struct file *file, struct nsd_file rec, const struct job_result *result)
{
	bool retry = result->miss == NSD_MISS_GONE || result->miss == NSD_MISS_OVERLOAD ||
		     result->miss == NSD_MISS_FAILED || result->stalled;

	if (result->miss && file->twin)
		return conclude(file, (struct nsd_file){ .same_as = file->twin },
				&(struct job_result){ 0 });
	set_state(file, !result->miss ? FILE_SAVED : retry ? FILE_UNREACHED : FILE_MISSED);
	release(file);
	rec.file_id = file->id;
	rec.kind = NSD_FILE_ELF;
	rec.size = file->job.args.stamp.size;
	rec.mtime = file->job.args.stamp.mtime;
	store_put_file(file->files->store, rec, file->path, result);
}

static void found(struct job *job, struct job_result *result);
static void copied(struct job *job, struct job_result *result);

static void start(struct file *file)
{
	struct store *store = file->files->store;
	struct job *job = &file->job;

	if (pool_is_swamped(&store->pool) && !file->has_stamp)
		return conclude(file, (struct nsd_file){ 0 },
				&(struct job_result){ .miss = NSD_MISS_OVERLOAD });
	set_state(file, file->has_stamp ? FILE_COPYING : FILE_FINDING);
	job->work = !file->has_stamp		     ? copy_find :
		    file->id == file->files->vdso_id ? copy_vdso :
						       copy_symbols;
	job->done = file->has_stamp ? copied : found;
	job->args.origin.hold = file->hold;
	job->args.flags = store->extract_flags;
	job->lane = !file->has_stamp ? JOB_QUICK : file->needed ? JOB_URGENT : JOB_SPARE;
	job->group = job->args.device;
	pool_submit(&store->pool, job);
}

static void copied(struct job *job, struct job_result *result)
{
	struct file *file = container_of(job, struct file, job);
	struct files *files = file->files;
	struct nsd_file rec = { .file_id = file->id };

	if (result->miss && file->hold != job->args.origin.hold && !files->store->pool.closed)
		return start(file);
	/* The same program in many images is many files. */
	rec.same_as = result->miss ? 0 : table_get(&files->by_data, result->hash);
	if (!result->miss && !rec.same_as) {
		store_put_data(files->store, &rec, result);
		check_memory(files,
			     result->miss || table_put(&files->by_data, result->hash, file->id));
	}
	conclude(file, rec, result);
}

static u64 stamp_key(const struct stamp *stamp)
{
	return hash_bytes(stamp, offsetof(struct stamp, nlink), 0);
}

static void set_stamp(struct file *file, const struct stamp *stamp)
{
	file->job.args.stamp = *stamp;
	file->has_stamp = true;
	check_memory(file->files, table_put_ptr(&file->files->by_stamp, stamp_key(stamp), file));
}

static void mark_needed(struct file *file)
{
	file->files->missed += !file->needed && is_missed(file);
	file->needed = true;
	if (file->state == FILE_COPYING)
		pool_hurry(&file->files->store->pool, &file->job);
}

static void found(struct job *job, struct job_result *result)
{
	struct file *file = container_of(job, struct file, job);
	struct files *files = file->files;
	struct file *known = table_get_ptr(&files->by_stamp, stamp_key(&result->stamp));

	if (table_get_ptr(&files->finding, file->key) == file)
		table_remove(&files->finding, file->key);
	if (result->miss) {
		conclude(file, (struct nsd_file){ 0 }, result);
		/* Each new mapping that is not found has an id of its own, kept only to be counted. */
		if (file->key && files->by_id.len > REMEMBERED_MAX)
			file_free(file);
	} else if (known && !is_at_rest(known)) {
		conclude(file, (struct nsd_file){ .same_as = known->id }, result);
		/* Samples will ask for the id that is about to be forgotten. */
		mark_needed(known);
		file_free(file);
	} else {
		set_stamp(file, &result->stamp);
		start(file);
	}
}

static void set_way(struct file *file, const struct mapping *mapping)
{
	struct job_args *args = &file->job.args;

	args->origin = mapping->origin;
	args->origin.hold = file->hold;
	args->start = mapping->start;
	args->length = mapping->length;
	args->time = (s64)mapping->time + file->files->store->realtime_offset;
}

static struct file *add_unstamped(struct files *files, const struct mapping *mapping)
{
	struct file *file = file_create(files, mapping->path);

	if (file) {
		file->job.args.device = mapping->device;
		file->job.args.inode = mapping->inode;
		set_way(file, mapping);
	}
	return file;
}

/* Neither the device nor the inode alone tells files apart on btrfs, or across overlays. */
static u64 mapping_key(const struct mapping *mapping)
{
	u64 what[] = { mapping->device, mapping->inode, mapping->origin.mnt_ns,
		       (uintptr_t)mapping->origin.root };

	return hash_bytes(mapping->path, strlen(mapping->path), hash_bytes(what, sizeof(what), 0));
}

u64 files_add(struct files *files, const struct mapping *mapping)
{
	u64 key = mapping_key(mapping);
	struct file *file = table_get_ptr(&files->finding, key);

	/* A search that has not begun will vouch for this mapping too. */
	if (file && file->job.waiting)
		return file->id;
	file = add_unstamped(files, mapping);
	if (!file)
		return 0;
	file->key = key;
	start(file);
	check_memory(files,
		     file->state != FILE_FINDING || table_put_ptr(&files->finding, key, file));
	return file->id;
}

u64 files_add_listed(struct files *files, const struct mapping *mapping)
{
	u64 id = table_get(&files->listed, mapping_key(mapping));
	struct file *file = id ? NULL : add_unstamped(files, mapping);

	if (!file)
		return id;
	check_memory(files, table_put(&files->listed, mapping_key(mapping), file->id));
	if (file->needed)
		start(file);
	return file->id;
}

/* Takes the record's hold over. */
static struct file *add_stamped(struct files *files, const struct mapping *mapping,
				const struct nsd_mapped *rec)
{
	struct stamp stamp = { .device = rec->device,
			       .inode = rec->inode,
			       .size = rec->file_size,
			       .mtime = rec->mtime,
			       .ctime = rec->ctime,
			       .nlink = rec->nlink };
	struct file *file = table_get_ptr(&files->by_stamp, stamp_key(&stamp));
	u64 hold = rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : 0;

	if (!file && (file = add_unstamped(files, mapping)))
		set_stamp(file, &stamp);
	if (file && hold && !file->hold && file->state != FILE_SAVED &&
	    file->state != FILE_MISSED) {
		file->hold = hold;
		if (file->job.waiting)
			file->job.args.origin.hold = hold;
	} else {
		hold_release(files->store->hold, hold, !file || is_at_rest(file));
	}
	if (file && is_at_rest(file))
		set_way(file, mapping);
	return file;
}

u64 files_add_held(struct files *files, const struct mapping *mapping, const struct nsd_mapped *rec)
{
	struct file *file = add_stamped(files, mapping, rec);

	if (file && is_at_rest(file))
		start(file);
	return file ? file->id : 0;
}

void files_add_at_exit(struct files *files, u64 id, struct mapping mapping,
		       const struct nsd_mapped *rec)
{
	struct file *file = table_get_ptr(&files->by_id, id), *twin;

	if (!file || file->state == FILE_SAVED)
		return hold_release(files->store->hold,
				    rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : 0, false);
	mapping.path = file->path;
	twin = add_stamped(files, &mapping, rec);
	if (!twin)
		return;
	if (twin != file && !twin->twin)
		file->twin = twin->id;
	if (file->needed)
		files_need(files, twin->id, &mapping);
	if (file->twin && is_missed(file))
		conclude(file, (struct nsd_file){ .same_as = twin->id }, &(struct job_result){ 0 });
}

u64 files_add_vdso(struct files *files)
{
	struct file *file = files->vdso_id ? NULL : file_create(files, "[vdso]");

	if (file) {
		files->vdso_id = file->id;
		file->has_stamp = true;
		file->job.args.origin.root = "/";
		start(file);
	}
	return files->vdso_id;
}

bool files_is_settled(const struct files *files, u64 id)
{
	const struct file *file = table_get_ptr(&files->by_id, id);

	return !file || (file->state == FILE_SAVED && (!file->twin || file->needed)) ||
	       (file->state == FILE_MISSED && file->needed);
}

void files_need(struct files *files, u64 id, const struct mapping *where)
{
	struct file *file = table_get_ptr(&files->by_id, id);

	if (!file)
		return;
	mark_needed(file);
	if (file->twin) {
		files_need(files, file->twin, where);
		if (is_at_rest(file))
			conclude(file, (struct nsd_file){ .same_as = file->twin },
				 &(struct job_result){ 0 });
	} else if (is_at_rest(file)) {
		set_way(file, where);
		start(file);
	}
}

void files_leave(struct files *files, u64 id)
{
	struct file *file = table_get_ptr(&files->by_id, id);

	if (file && file->twin)
		files_leave(files, file->twin);
	if (file && is_at_rest(file))
		release(file);
}

void files_deinit(struct files *files)
{
	for (size_t i = 0; i < files->by_id.cap; i++)
		free(files->by_id.slots[i].pointer);
	table_deinit(&files->by_id);
	table_deinit(&files->by_stamp);
	table_deinit(&files->by_data);
	table_deinit(&files->finding);
	table_deinit(&files->listed);
}
