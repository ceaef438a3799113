// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "record/copy.h"

#define REMEMBERED_MAX 65536

enum file_state {
	FILE_NEW,
	FILE_SEARCHING,
	FILE_OPEN,
	FILE_COPYING,
	FILE_SAVED,
	FILE_MISSED,
	FILE_UNREACHED, /* missed, but another mapping of it may give us a way in */
};

struct file {
	struct job job; /* its args have the descriptor and the stamp */
	struct files *files;
	struct root *root;
	u64 id;
	u64 search_key;
	enum file_state state;
	s32 opened_through;
	bool needed;
	bool left; /* by its process, during the search */
	char path[];
};

static struct file *file_create(struct files *files, const struct mapping *mapping)
{
	struct file *file = calloc(1, sizeof(*file) + strlen(mapping->path) + 1);

	if (file) {
		file->files = files;
		file->id = sink_new_file_id(&files->store->sink);
		file->job.path = strcpy(file->path, mapping->path);
		file->job.args.fd = -1;
		file->needed = files->store->everything;
		if (table_put_ptr(&files->by_id, file->id, file))
			return file;
	}
	free(file);
	sink_fail(&files->store->sink, error_oom());
	return NULL;
}

static void let_go(struct file *file)
{
	store_close_fd(file->files->store, &file->job.args.fd);
	root_assign(&file->root, NULL);
}

static void conclude(struct file *file, struct nsd_file rec, const struct job_result *result)
{
	bool retry = result->miss == NSD_MISS_GONE || result->miss == NSD_MISS_OVERLOAD;

	let_go(file);
	file->state = !result->miss ? FILE_SAVED : retry ? FILE_UNREACHED : FILE_MISSED;
	file->files->missed += result->miss && file->needed;
	rec.file_id = file->id;
	rec.kind = NSD_FILE_ELF;
	rec.size = file->job.args.stamp.size;
	rec.mtime = file->job.args.stamp.mtime;
	store_put_file(file->files->store, rec, file->path, result);
}

static void miss(struct file *file, enum nsd_miss why)
{
	conclude(file, (struct nsd_file){ 0 }, &(struct job_result){ .miss = why });
}

static void copied(struct job *job, struct job_result *result)
{
	struct file *file = container_of(job, struct file, job);
	struct files *files = file->files;
	struct nsd_file rec = { .file_id = file->id };

	/* The same program in many images is many files. */
	rec.same_as = result->miss ? 0 : table_get(&files->by_data, result->hash);
	if (!result->miss && !rec.same_as) {
		store_put_data(files->store, &rec, result);
		files->saved += !result->miss;
		if (!result->miss && !table_put(&files->by_data, result->hash, file->id))
			sink_fail(&files->store->sink, error_oom());
	}
	conclude(file, rec, result);
}

static void start_copy(struct file *file)
{
	struct store *store = file->files->store;
	struct job *job = &file->job;

	file->state = FILE_COPYING;
	job->work = file->id == file->files->vdso_id ? copy_vdso : copy_symbols;
	job->done = copied;
	job->args.root_fd = file->root ? file->root->fd : -1;
	job->args.ns_fd = file->root ? file->root->ns_fd : -1;
	job->args.flags = store->extract_flags;
	job->lane = file->needed ? JOB_URGENT : JOB_SPARE;
	job->group = job->args.stamp.device;
	pool_submit(&store->pool, job);
}

/* Takes @fd over. A new mapping tends to be short-lived, so its file is not kept waiting. */
static void adopt(struct file *file, int fd, bool is_new)
{
	struct store *store = file->files->store;

	file->files->missed -= file->state == FILE_UNREACHED && file->needed;
	file->job.args.fd = store_keep_fd(store, fd);
	file->state = FILE_OPEN;
	if (file->job.args.fd < 0)
		miss(file, fd < 0 ? NSD_MISS_GONE : NSD_MISS_OVERLOAD);
	else if (is_new || file->needed || store->fds > store->fds_max / 2)
		start_copy(file);
}

static u64 stamp_key(const struct stamp *stamp)
{
	return hash_bytes(stamp, offsetof(struct stamp, nlink), 0);
}

static void file_free(struct file *file)
{
	let_go(file);
	table_remove(&file->files->by_id, file->id);
	free(file);
}

/* Each failed search has an id of its own. It is remembered only to be counted, if it is needed. */
static void end_failed_search(struct file *file)
{
	file->state = FILE_MISSED;
	if (file->needed || file->files->by_id.len > REMEMBERED_MAX)
		file_free(file);
}

static void set_stamp(struct file *file, const struct stamp *stamp)
{
	file->job.args.stamp = *stamp;
	if (!table_put_ptr(&file->files->by_stamp, stamp_key(stamp), file))
		sink_fail(&file->files->store->sink, error_oom());
}

/* Takes @fd over, which may be -1. */
static u64 add_stamped(struct files *files, const struct mapping *mapping,
		       const struct stamp *stamp, int fd)
{
	struct file *file = table_get_ptr(&files->by_stamp, stamp_key(stamp));

	if (file && (file->state != FILE_UNREACHED || fd < 0)) {
		close_fd(&fd);
		return file->id;
	}
	file = file ?: file_create(files, mapping);
	if (!file) {
		close_fd(&fd);
		return 0;
	}
	set_stamp(file, stamp);
	root_assign(&file->root, mapping->root);
	file->opened_through = mapping->pid;
	adopt(file, fd, mapping->time);
	return file->id;
}

static void found(struct job *job, struct job_result *result)
{
	struct file *file = container_of(job, struct file, job);
	struct files *files = file->files;
	struct file *known = table_get_ptr(&files->by_stamp, stamp_key(&result->stamp));

	if (table_get_ptr(&files->searches, file->search_key) == file)
		table_remove(&files->searches, file->search_key);
	job->args.stamp = (struct stamp){ 0 };
	if (result->miss) {
		conclude(file, (struct nsd_file){ 0 }, result);
		end_failed_search(file);
	} else if (known && known->state != FILE_UNREACHED) {
		conclude(file, (struct nsd_file){ .same_as = known->id }, result);
		/* Samples will ask for the id that is about to be forgotten. */
		files_need(files, known->id);
		file_free(file);
	} else {
		set_stamp(file, &result->stamp);
		adopt(file, result->fd, job->args.time || file->left);
		result->fd = -1;
	}
}

static s64 real_time(const struct files *files, const struct mapping *mapping)
{
	return mapping->time ? (s64)mapping->time + files->store->realtime_offset : 0;
}

static u64 search(struct files *files, const struct mapping *mapping)
{
	struct root *root = mapping->root;
	u64 what[] = { mapping->device, mapping->inode, root ? root->key : 0 };
	u64 key =
		hash_bytes(mapping->path, strlen(mapping->path), hash_bytes(what, sizeof(what), 0));
	struct file *file = table_get_ptr(&files->searches, key);
	u64 id;

	/* A search that has not begun will vouch for this mapping too. */
	if (file && file->job.waiting && (file->job.args.time || !mapping->time))
		return file->id;
	file = file_create(files, mapping);
	if (!file)
		return 0;
	id = file->id;
	if (!root || pool_is_swamped(&files->store->pool)) {
		miss(file, root ? NSD_MISS_OVERLOAD : NSD_MISS_GONE);
		end_failed_search(file);
		return id;
	}
	root_assign(&file->root, root);
	file->state = FILE_SEARCHING;
	file->search_key = key;
	file->opened_through = mapping->pid;
	file->job.work = copy_find;
	file->job.done = found;
	file->job.args.root_fd = root->fd;
	file->job.args.stamp = (struct stamp){ mapping->device, mapping->inode };
	file->job.args.time = real_time(files, mapping);
	file->job.group = root->key;
	pool_submit(&files->store->pool, &file->job);
	return table_put_ptr(&files->searches, key, file) ? id : 0;
}

/* The link's path is seen from our root, and the mapping's from the process's. */
static bool has_path(int fd, const char *path)
{
	char link[32], now[PATH_MAX] = "";
	const char *end;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	end = readlink(link, now, sizeof(now) - 1) > 0 ? strstr(now, path) : NULL;
	return end && (!end[strlen(path)] || !strcmp(end + strlen(path), " (deleted)"));
}

/* By now the process may have mapped something else there. Only root may use map_files. */
static int open_mapped(const struct mapping *mapping, struct stamp *stamp)
{
	bool by_address = true;
	char path[80];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", mapping->pid, mapping->start,
		 mapping->start + mapping->length);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0) {
		snprintf(path, sizeof(path), "/proc/%d/exe", mapping->pid);
		fd = open(path, O_PATH | O_CLOEXEC);
		by_address = false;
	}
	if (fd >= 0 && stamp_read(fd, false, stamp) &&
	    ((stamp->device == mapping->device && stamp->inode == mapping->inode) ||
	     (by_address && (!mapping->time || has_path(fd, mapping->path)))))
		return fd;
	close_fd(&fd);
	return -1;
}

u64 files_add(struct files *files, const struct mapping *mapping)
{
	struct stamp stamp;
	int fd = open_mapped(mapping, &stamp);

	if (fd >= 0 && !stamp_changed_since(&stamp, real_time(files, mapping)))
		return add_stamped(files, mapping, &stamp, fd);
	close_fd(&fd);
	return search(files, mapping);
}

u64 files_add_held(struct files *files, const struct mapping *mapping, const struct nsd_mapped *rec)
{
	struct stamp stamp = { rec->device, rec->inode, rec->file_size,
			       rec->mtime,  rec->ctime, rec->nlink };
	const struct file *file = table_get_ptr(&files->by_stamp, stamp_key(&stamp));
	bool wanted = !file || file->state == FILE_UNREACHED;
	struct hold *hold = files->store->hold;
	struct stamp ignored;
	int fd = -1;

	if (rec->file_id && wanted)
		fd = hold_open(hold, rec->file_id, 0);
	if (fd >= 0 || rec->flags & NSD_HOLD_NEW_FILE)
		hold_release(hold, rec->file_id);
	if (fd < 0 && wanted)
		fd = open_mapped(mapping, &ignored);
	return add_stamped(files, mapping, &stamp, fd);
}

u64 files_add_vdso(struct files *files, struct root *own)
{
	struct file *file;

	if (files->vdso_id)
		return files->vdso_id;
	file = file_create(files, &(struct mapping){ .path = "[vdso]" });
	if (!file)
		return 0;
	files->vdso_id = file->id;
	root_assign(&file->root, own);
	start_copy(file);
	return file->id;
}

bool files_is_idle(const struct files *files, u64 id)
{
	const struct file *file = table_get_ptr(&files->by_id, id);

	return file && !file->needed && file->state != FILE_SAVED;
}

void files_need(struct files *files, u64 id)
{
	struct file *file = table_get_ptr(&files->by_id, id);

	if (!file || file->needed)
		return;
	file->needed = true;
	files->missed += file->state == FILE_MISSED || file->state == FILE_UNREACHED;
	if (file->state == FILE_OPEN)
		start_copy(file);
	else if (file->state == FILE_COPYING)
		pool_hurry(&files->store->pool, &file->job);
}

void files_leave(struct files *files, u64 id, s32 pid)
{
	struct file *file = table_get_ptr(&files->by_id, id);

	if (file && file->state == FILE_OPEN && file->opened_through == pid)
		start_copy(file);
	else if (file && file->state == FILE_SEARCHING)
		file->left = true;
}

void files_deinit(struct files *files)
{
	for (size_t i = 0; i < files->by_id.cap; i++) {
		struct file *file = files->by_id.slots[i].pointer;

		if (file)
			let_go(file);
		free(file);
	}
	table_deinit(&files->by_id);
	table_deinit(&files->by_stamp);
	table_deinit(&files->by_data);
	table_deinit(&files->searches);
}
