// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/mapped_files.h"

#include <string.h>

#include "base/hash.h"
#include "record/files/copy.h"
#include "record/files/file_entry.h"

#define REMEMBERED_MAX 65536
#define FILE_WEIGHT 4096 /* here and in a consumer */
#define ALIASES_MAX (1 << 20)

static struct mapped_file *file_create(struct mapped_files *files, const char *path)
{
	struct mapped_file *file = calloc(1, sizeof(*file) + strlen(path) + 1);

	if (!check_memory(files->context,
			  file && table_put_ptr(&files->by_key, ++files->last_key, file))) {
		free(file);
		return NULL;
	}
	file->files = files;
	file->key = files->last_key;
	file->generation = files->generation;
	files->growth += FILE_WEIGHT;
	file->job.path = strcpy(file->path, path);
	file->needed = files->context->save_all;
	return file;
}

static u64 version_key(const struct file_version *version)
{
	return hash_bytes(version, offsetof(struct file_version, nlink), 0);
}

void mapped_file_forget(struct mapped_file *file)
{
	struct mapped_files *files = file->files;
	u64 version = version_key(&file->job.args.version);

	if (table_get_ptr(&files->by_version, version) == file)
		table_remove(&files->by_version, version);
	table_remove(&files->by_key, file->key);
	recording_forget_file(files->context->recording, file->ref);
	free(file);
}

static bool is_missed(const struct mapped_file *file)
{
	return file->state == FILE_MISSED || file->state == FILE_UNREACHED;
}

static bool is_at_rest(const struct mapped_file *file)
{
	return file->state == FILE_IDLE || file->state == FILE_UNREACHED;
}

static void release(struct mapped_file *file)
{
	hold_release(file->files->context->hold, file->hold, is_at_rest(file));
	/* The module takes us to have it still. */
	if (!file->hold && file->state == FILE_UNREACHED) {
		hold_release(file->files->context->hold, file->module_id, true);
		file->module_id = 0;
	}
	file->hold = 0;
}

static void write_outcome(struct mapped_file *file, u64 same_as, const struct job_result *result)
{
	struct recording *recording = file->files->context->recording;
	struct nsd_file rec = { .same_as = files_id(file->files, same_as),
				.size = file->job.args.version.size,
				.mtime = file->job.args.version.mtime,
				.kind = NSD_FILE_ELF };

	recording_refer(recording, &file->ref);
	rec.file_id = file->ref.id;
	recording_add_file(recording, rec, file->path, result);
}

u64 files_id(struct mapped_files *files, u64 key)
{
	struct mapped_file *file = files_find(files, key);

	if (!file || !recording_refer(files->context->recording, &file->ref))
		return file ? file->ref.id : 0;
	/* Symbols are not kept in memory, so another recording has them extracted again. */
	if (file->state >= FILE_SAVED)
		file->state = FILE_IDLE;
	return file->ref.id;
}

/* @same_as is the key of a file whose outcome counts for this one, or 0. */
static void conclude(struct mapped_file *file, u64 same_as, const struct job_result *result)
{
	bool retry = result->miss == NSD_MISS_GONE || result->miss == NSD_MISS_OVERLOAD ||
		     result->miss == NSD_MISS_FAILED || result->stalled;

	if (result->miss && file->twin)
		return conclude(file, file->twin, &(struct job_result){ 0 });
	file->state = !result->miss ? FILE_SAVED : retry ? FILE_UNREACHED : FILE_MISSED;
	release(file);
	write_outcome(file, same_as, result);
}

static void found(struct job *job, struct job_result *result);
static void copied(struct job *job, struct job_result *result);

static void start(struct mapped_file *file)
{
	struct record_context *context = file->files->context;
	struct job *job = &file->job;

	if (pool_is_swamped(&context->pool) && !file->has_version)
		return conclude(file, 0, &(struct job_result){ .miss = NSD_MISS_OVERLOAD });
	file->state = file->has_version ? FILE_COPYING : FILE_FINDING;
	job->work = !file->has_version		       ? copy_find :
		    file->key == file->files->vdso_key ? copy_vdso :
							 copy_symbols;
	job->done = file->has_version ? copied : found;
	job->args.origin.hold = file->hold;
	job->args.flags = context->extract_flags;
	job->lane = !file->has_version ? JOB_QUICK : file->needed ? JOB_URGENT : JOB_SPARE;
	job->group = job->args.device;
	pool_submit(&context->pool, job);
}

/* Takes the table off the result's data. The same program in many images has one. */
static const struct unwind_table *take_table(struct mapped_files *files, struct job_result *result)
{
	struct unwind_table *table = table_get_ptr(&files->tables, result->hash);
	struct slice block = { .len = result->table_size };

	if (result->miss || !block.len)
		return NULL;
	result->size -= block.len;
	if (table)
		return table;
	table = malloc(sizeof(*table) + block.len);
	if (!check_memory(files->context,
			  table && table_put_ptr(&files->tables, result->hash, table))) {
		free(table);
		return NULL;
	}
	block.at = memcpy(table + 1, result->data + result->size, block.len);
	unwind_table_open(table, block);
	files->growth += block.len;
	return table;
}

static void copied(struct job *job, struct job_result *result)
{
	struct mapped_file *file = container_of(job, struct mapped_file, job);
	struct mapped_files *files = file->files;

	if (result->miss && file->hold != job->args.origin.hold && !files->context->pool.closed)
		return start(file);
	file->table = take_table(files, result);
	conclude(file, 0, result);
}

static void set_version(struct mapped_file *file, const struct file_version *version)
{
	file->job.args.version = *version;
	file->has_version = true;
	check_memory(file->files->context,
		     table_put_ptr(&file->files->by_version, version_key(version), file));
}

static void mark_needed(struct mapped_file *file)
{
	file->needed = true;
	if (file->state == FILE_COPYING)
		pool_hurry(&file->files->context->pool, &file->job);
}

static void found(struct job *job, struct job_result *result)
{
	struct mapped_file *file = container_of(job, struct mapped_file, job);
	struct mapped_files *files = file->files;
	struct mapped_file *known =
		table_get_ptr(&files->by_version, version_key(&result->version));

	if (table_get_ptr(&files->finding, file->search) == file)
		table_remove(&files->finding, file->search);
	if (result->miss) {
		conclude(file, 0, result);
		/* Each new mapping that is not found has an id of its own, kept only to be counted. */
		if (file->search && files->by_key.len > REMEMBERED_MAX)
			mapped_file_forget(file);
	} else if (known && !is_at_rest(known)) {
		conclude(file, known->key, result);
		/* Samples will ask for the key that is about to be forgotten. */
		mark_needed(known);
		known->generation = files->generation;
		if (files->aliases.len > ALIASES_MAX)
			table_deinit(&files->aliases);
		check_memory(files->context, table_put(&files->aliases, file->key, known->key));
		mapped_file_forget(file);
	} else {
		set_version(file, &result->version);
		start(file);
	}
}

static void set_way(struct mapped_file *file, const struct mapping_site *site)
{
	struct job_args *args = &file->job.args;

	args->origin = site->origin;
	args->origin.hold = file->hold;
	args->start = site->mapping->place.start;
	args->length = site->mapping->place.length;
	args->time = (s64)site->time + file->files->context->clocks.realtime_offset;
}

static struct mapped_file *add_without_version(struct mapped_files *files,
					       const struct mapping_site *site)
{
	struct mapped_file *file = file_create(files, site->mapping->path);

	if (file) {
		file->job.args.device = site->mapping->device;
		file->job.args.inode = site->mapping->inode;
		set_way(file, site);
	}
	return file;
}

/* Neither the device nor the inode alone tells files apart on btrfs, or across overlays. */
static u64 mapping_key(const struct mapping_site *site)
{
	u64 what[] = { site->mapping->device, site->mapping->inode, site->origin.mnt_ns,
		       (uintptr_t)site->origin.root };

	return hash_bytes(site->mapping->path, strlen(site->mapping->path),
			  hash_bytes(what, sizeof(what), 0));
}

u64 files_add(struct mapped_files *files, const struct mapping_site *site)
{
	u64 key = mapping_key(site);
	struct mapped_file *file = table_get_ptr(&files->finding, key);

	/* A search that has not begun will vouch for this mapping too. */
	if (file && file->job.waiting)
		return file->key;
	file = add_without_version(files, site);
	if (!file)
		return 0;
	file->search = key;
	start(file);
	check_memory(files->context,
		     file->state != FILE_FINDING || table_put_ptr(&files->finding, key, file));
	return file->key;
}

u64 files_add_listed(struct mapped_files *files, const struct mapping_site *site)
{
	u64 key = table_get(&files->listed, mapping_key(site));
	struct mapped_file *file = key ? NULL : add_without_version(files, site);

	if (!file)
		return key;
	check_memory(files->context, table_put(&files->listed, mapping_key(site), file->key));
	if (file->needed)
		start(file);
	return file->key;
}

/* Takes the record's hold over. */
static struct mapped_file *add_with_version(struct mapped_files *files,
					    const struct mapping_site *site,
					    const struct nsd_mapped *rec)
{
	struct file_version version = { .device = rec->device,
					.inode = rec->inode,
					.size = rec->file_size,
					.mtime = rec->mtime,
					.ctime = rec->ctime,
					.nlink = rec->nlink };
	struct mapped_file *file = table_get_ptr(&files->by_version, version_key(&version));
	u64 hold = rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : 0;

	if (!file && (file = add_without_version(files, site)))
		set_version(file, &version);
	if (file) {
		file->module_id = rec->file_id ?: file->module_id;
		file->mapped_at = site->time;
		file->generation = files->generation;
	}
	if (file && hold && !file->hold && file->state != FILE_SAVED &&
	    file->state != FILE_MISSED) {
		file->hold = hold;
		if (file->job.waiting)
			file->job.args.origin.hold = hold;
	} else {
		hold_release(files->context->hold, hold, !file || is_at_rest(file));
	}
	if (file && is_at_rest(file))
		set_way(file, site);
	return file;
}

u64 files_add_held(struct mapped_files *files, const struct mapping_site *site,
		   const struct nsd_mapped *rec)
{
	struct mapped_file *file = add_with_version(files, site, rec);

	if (file && is_at_rest(file))
		start(file);
	return file ? file->key : 0;
}

void files_add_at_exit(struct mapped_files *files, u64 key, const struct mapping_site *site,
		       const struct nsd_mapped *rec)
{
	struct mapped_file *file = table_get_ptr(&files->by_key, key), *twin;

	if (file && file->state == FILE_SAVED)
		file->module_id = rec->file_id ?: file->module_id;
	if (!file || file->state == FILE_SAVED)
		return hold_release(files->context->hold,
				    rec->flags & NSD_HOLD_NEW_FILE ? rec->file_id : 0, false);
	twin = add_with_version(files, site, rec);
	if (!twin)
		return;
	if (twin != file && !twin->twin)
		file->twin = twin->key;
	if (file->needed)
		files_need(files, twin->key, site);
	if (file->twin && is_missed(file))
		conclude(file, twin->key, &(struct job_result){ 0 });
}

u64 files_add_vdso(struct mapped_files *files)
{
	struct mapped_file *file = files->vdso_key ? NULL : file_create(files, "[vdso]");

	if (file) {
		files->vdso_key = file->key;
		file->has_version = true;
		file->job.args.origin.root = "/";
		start(file);
	}
	return files->vdso_key;
}

bool files_find_table(const struct mapped_files *files, u64 key, const struct unwind_table **table)
{
	const struct mapped_file *file = files_find(files, key);

	*table = file ? file->table : NULL;
	if (!file || file->table)
		return true;
	if (file->twin && file->state >= FILE_SAVED)
		return files_find_table(files, file->twin, table);
	return file->state != FILE_FINDING && file->state != FILE_COPYING;
}

bool mapped_file_is_lacking(const struct mapped_file *file)
{
	return file && file->needed &&
	       (is_missed(file) ||
		recording_has_cut(file->files->context->recording, file->ref.id));
}

u64 files_missed(const struct mapped_files *files)
{
	u64 count = files->forgotten_misses;

	table_for_each(slot, &files->by_key)
		count += mapped_file_is_lacking(slot->pointer);
	return count;
}

void files_need(struct mapped_files *files, u64 key, const struct mapping_site *site)
{
	struct mapped_file *file = table_get_ptr(&files->by_key, key);

	if (!file)
		return;
	mark_needed(file);
	if (file->twin) {
		files_need(files, file->twin, site);
		if (is_at_rest(file))
			conclude(file, file->twin, &(struct job_result){ 0 });
	} else if (is_at_rest(file)) {
		set_way(file, site);
		start(file);
	}
}

void files_leave(struct mapped_files *files, u64 key)
{
	struct mapped_file *file = table_get_ptr(&files->by_key, key);

	if (file && file->twin)
		files_leave(files, file->twin);
	if (file && is_at_rest(file))
		release(file);
}

void files_deinit(struct mapped_files *files)
{
	table_for_each(slot, &files->by_key)
		free(slot->pointer);
	table_for_each(slot, &files->tables)
		free(slot->pointer);
	table_deinit(&files->tables);
	table_deinit(&files->aliases);
	table_deinit(&files->by_key);
	table_deinit(&files->by_version);
	table_deinit(&files->finding);
	table_deinit(&files->listed);
}
