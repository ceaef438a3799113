// SPDX-License-Identifier: GPL-2.0-or-later
/* The search for one mapped file, from the most trusted place to the least. */
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "base/hash.h"
#include "symbols/finder_internal.h"
#include "symbols/open.h"

#define DELETED " (deleted)"
#define CURE_BY_ID "name a directory that has this build with --binaries, or use --debuginfod"
#define CURE_BY_PATH                                                                      \
	"record with nsdump record or perf record --buildid-mmap, or name a copy of the " \
	"process's root with --symfs"

struct search {
	struct finder *finder;
	const struct file_query *query;
	const struct stored_file *stored; /* what the recorder knew, or NULL */
	const struct mounts *mounts; /* NULL for a process of the host */
	struct found *found;
	struct error *err;
};

static bool is_over(const struct search *search)
{
	return search->err || search->found->binary;
}

/* The recorder's own reason comes first: its cure is the better one. */
static void refuse(struct search *search, enum profile_miss kind, const char *where,
		   const char *why)
{
	struct found *found = search->found;

	if (!found->miss.kind)
		found->miss =
			(struct miss){ kind, finder_text(search->finder, "%s: %s", where, why),
				       found->build_id.size ? CURE_BY_ID : CURE_BY_PATH };
}

static bool wants_lines(const struct symbol_options *options)
{
	return options->binaries.len || options->symfs || options->debuginfod;
}

/* The caller checks the build id or checksum of a debug file, so any place will do. */
static int open_debug(void *context, const char *path)
{
	const struct search *search = context;
	int fd = finder_open_symfs(search->finder, path);

	if (fd >= 0)
		return fd;
	return search->mounts ? mounts_open(search->mounts, path) : open_regular(-1, path);
}

static int open_debug_by_id(void *context, const struct build_id *id)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	const struct search *search = context;
	int fd = -1;

	for (int place = 0; place < ID_SEARCH_PLACES && fd < 0; place++)
		fd = id_search_open(&search->finder->by_id, id, true, place, &path);
	return fd;
}

static bool extract(struct search *search, int fd, u32 flags, struct extract_result *result)
{
	struct extract_job job = { fd,	  -1,	      search->query->path,
				   flags, open_debug, open_debug_by_id,
				   search };

	if (wants_lines(search->finder->options))
		job.flags |= EXTRACT_LINES;
	search->err = extractor_run(search->finder->by_id.extractor, &job, result);
	return !search->err && !result->miss;
}

static void adopt(struct search *search, struct binary *binary, const char *origin)
{
	search->err = search->err ?: binary_load(&search->finder->binaries, binary);
	if (search->err)
		return;
	if (binary->fault) {
		refuse(search, MISS_BAD_FILE, origin, binary->fault);
		return;
	}
	search->found->binary = binary;
	search->found->origin = finder_text(search->finder, "%s", origin);
	if (binary->warning)
		search->found->warning = binary->warning;
}

/* Takes the result's blob over, if it has one. */
static struct binary *remember(struct search *search, u64 key, struct bytes image,
			       struct extract_result *result)
{
	struct finder *finder = search->finder;
	struct binary *binary = NULL;

	if (result->blob.len)
		image = (struct bytes){ result->blob.data, result->blob.len };
	search->err = search->err ?: binaries_add(&finder->binaries, image, &result->blob, &binary);
	buf_deinit(&result->blob);
	if (!search->err && !table_put_ptr(&finder->by_content, key, binary))
		search->err = error_oom();
	if (!search->err && result->detail[0])
		binary->warning = finder_text(finder, "%s", result->detail);
	return binary;
}

static void try_stored(struct search *search, const struct stored_file *file)
{
	struct extract_result result = { 0 };
	struct binary *binary;
	u64 key;

	if (is_over(search) || !stored_file_is_whole(file) || file->kind != NSD_FILE_ELF)
		return;
	key = hash_bytes(&file->id, sizeof(file->id), 0);
	binary = table_get_ptr(&search->finder->by_content, key);
	if (!binary && wants_lines(search->finder->options)) {
		AUTO_CLOSE int fd = open_in_memory(file->data.data, file->data.len);

		if (fd >= 0)
			extract(search, fd, EXTRACT_UNWIND, &result);
	}
	binary = binary ?:
			  remember(search, key, (struct bytes){ file->data.data, file->data.len },
				   &result);
	search->found->warning = file->detail;
	adopt(search, binary, "capture");
	if (search->found->binary && file->build_id.size)
		search->found->build_id = file->build_id;
}

/* Takes @fd over. */
static void try_file(struct search *search, int fd, const char *origin)
{
	const struct build_id *wanted = &search->found->build_id;
	AUTO_CLOSE int owned = fd;
	struct extract_result result;
	struct binary *binary;
	struct stat status;
	u64 key;

	if (fd < 0 && (errno == EACCES || errno == EMEDIUMTYPE))
		refuse(search, errno == EACCES ? MISS_NOT_FOUND : MISS_BAD_FILE, origin,
		       errno == EACCES ? "this user may not read it" : "it is not a regular file");
	if (owned < 0 || fstat(fd, &status))
		return;
	if (!extract(search, fd, EXTRACT_ID_ONLY, &result)) {
		refuse(search, MISS_BAD_FILE, origin, result.detail);
		return;
	}
	if (wanted->size && !build_id_matches(wanted, &result.build_id)) {
		refuse(search, MISS_OTHER_BUILD, origin, "it is another build");
		return;
	}
	key = hash_bytes(&status.st_ino, sizeof(status.st_ino), status.st_dev + 1) +
	      build_id_key(&result.build_id);
	binary = table_get_ptr(&search->finder->by_content, key);
	if (!binary && !extract(search, fd, EXTRACT_UNWIND, &result))
		refuse(search, MISS_BAD_FILE, origin, result.detail);
	else
		adopt(search, binary ?: remember(search, key, (struct bytes){ 0 }, &result),
		      origin);
}

static const char *place_name(struct search *search, bool in_symfs, const char *path)
{
	if (in_symfs)
		return finder_text(search->finder, "%s%s", search->finder->options->symfs, path);
	return search->mounts ? finder_text(search->finder, "%s in its container", path) : path;
}

static int open_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	errno = ENOENT;
	if (!header)
		return -1;
	return open_in_memory(header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

static void try_paths_with_id(struct search *search, const char *path)
{
	size_t deployment = ostree_prefix_len(path);

	if (!is_over(search))
		try_file(search, finder_open_symfs(search->finder, path),
			 place_name(search, true, path));
	if (!is_over(search) && search->mounts)
		try_file(search, mounts_open(search->mounts, path),
			 place_name(search, false, path));
	if (!is_over(search) && search->mounts && deployment)
		try_file(search, mounts_open(search->mounts, path + deployment),
			 place_name(search, false, path + deployment));
	if (!is_over(search))
		try_file(search, open_regular(-1, path), path);
}

static void search_by_id(struct search *search)
{
	const struct build_id *id = &search->found->build_id;
	const char *path = search->query->path, *end = strstr(path, DELETED);
	CLEANUP(buf_deinit) struct buf where = { 0 };

	try_stored(search, store_find_build(&search->finder->store, id));
	if (path[0] == '/')
		try_paths_with_id(search, path);
	if (path[0] == '/' && end && !strcmp(end, DELETED))
		try_paths_with_id(search,
				  finder_text(search->finder, "%.*s", (int)(end - path), path));
	if (!is_over(search) && !strcmp(path, "[vdso]"))
		try_file(search, open_own_vdso(), "the running kernel's vDSO");
	for (int i = 0; i < 2 * ID_SEARCH_PLACES && !is_over(search); i++) {
		int fd = id_search_open(&search->finder->by_id, id, i >= ID_SEARCH_PLACES,
					i % ID_SEARCH_PLACES, &where);

		if (fd >= 0)
			try_file(search, fd, buf_str(&where));
	}
}

static bool is_mapped_inode(const struct file_query *query, int fd, const struct stat *status)
{
	struct statfs system;

	if (!query->inode || query->inode != status->st_ino)
		return false;
	/* On these two, stat() and the kernel's record of a mapping give different devices. */
	return query->device == status->st_dev ||
	       (!fstatfs(fd, &system) && ((u32)system.f_type == OVERLAYFS_SUPER_MAGIC ||
					  (u32)system.f_type == BTRFS_SUPER_MAGIC));
}

/* Whatever is known of the file that was mapped must agree with the one at its path now. */
static bool looks_unchanged(const struct search *search, int fd, const struct stat *status)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	s64 mapped = stream_wall_time(query->owner.model, query->time);

	if (stored && stored->mtime)
		return timespec_ns(status->st_mtim) == stored->mtime &&
		       (u64)status->st_size == stored->size;
	if (is_mapped_inode(query, fd, status))
		return !mapped || timespec_ns(status->st_mtim) <= mapped;
	/* A process that passes for the host's may be in a container that the stream is blind to. */
	if (!search->mounts)
		return false;
	/* An overlay's inode numbers need not be those of its layers. */
	return mapped && timespec_ns(status->st_ctim) <= mapped;
}

static void search_by_path(struct search *search)
{
	const char *path = search->query->path;
	struct finder *finder = search->finder;
	struct stat status;
	int fd;

	if (!search->query->path_is_shared || finder->narrowed)
		try_file(search, finder_open_symfs(finder, path), place_name(search, true, path));
	if (is_over(search) || !finder_same_machine(finder, search->query->owner.model))
		return;
	fd = search->mounts ? mounts_open(search->mounts, path) : open_regular(-1, path);
	if (fd >= 0 && (fstat(fd, &status) || !looks_unchanged(search, fd, &status))) {
		refuse(search, MISS_OTHER_BUILD, place_name(search, false, path),
		       "it has changed since, or is not the file that was mapped");
		close(fd);
		return;
	}
	try_file(search, fd, place_name(search, false, path));
}

/*
 * perf reads one build id for each path, when it ends, and from the host's file if the container is
 * gone by then. Returns whether the id is still in doubt; one that may be another file's is dropped.
 */
static bool weigh_id_by_path(struct search *search)
{
	const struct owner *owner = &search->query->owner;
	struct build_id *id = &search->found->build_id;
	AUTO_CLOSE int fd = -1;
	struct extract_result result;
	struct stat status;

	if (search->query->path[0] != '/')
		return false;
	if (search->query->path_is_shared ||
	    (search->mounts && owner->state->task->process->ended != TIME_MAX))
		*id = (struct build_id){ 0 };
	if (!search->query->inode || !finder_same_machine(search->finder, owner->model))
		return true;
	fd = open_regular(-1, search->query->path);
	if (fd < 0 || fstat(fd, &status) || !extract(search, fd, EXTRACT_ID_ONLY, &result) ||
	    !build_id_matches(id, &result.build_id))
		return true;
	if (status.st_ino != search->query->inode)
		*id = (struct build_id){ 0 };
	return !id->size || !looks_unchanged(search, fd, &status);
}

static void search_elsewhere(struct search *search)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	bool changed = stored && stored->miss == NSD_MISS_CHANGED;
	struct found *found = search->found;

	if (query->file_id && !found->miss.kind)
		found->miss = finder_stored_miss(search->finder, stored);
	if (stored && stored->build_id.size && !changed &&
	    (!found->build_id.size || query->id_by_path))
		found->build_id = stored->build_id;
	else if (found->build_id.size && query->id_by_path)
		found->unverified = weigh_id_by_path(search) || changed;
	found->unverified |= !found->build_id.size;
	if (found->unverified && (changed || search->finder->options->verified_only))
		refuse(search, MISS_NOT_FOUND, "--verified-only", "it has no sure build id");
	else if (found->build_id.size)
		search_by_id(search);
	else if (query->path[0] == '/' && !is_over(search))
		search_by_path(search);
	if (!found->miss.kind && found->build_id.size)
		found->miss = (struct miss){ MISS_NOT_FOUND, "no file with its build id was found",
					     CURE_BY_ID };
	else if (!found->miss.kind && query->path_is_shared)
		found->miss = (struct miss){
			MISS_NOT_FOUND,
			"several files had this path, and no build id tells them apart",
			CURE_BY_PATH " and the container with --ns"
		};
	else if (!found->miss.kind)
		found->miss = (struct miss){
			MISS_NOT_FOUND,
			"it has no sure build id, and the process's own files are out of reach",
			CURE_BY_PATH
		};
}

static void search_everywhere(struct search *search)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	struct found *found = search->found;

	found->build_id = query->build_id;
	if (stored && stored->build_id.size && query->build_id.size && !query->id_by_path &&
	    !build_id_matches(&stored->build_id, &query->build_id)) {
		refuse(search, MISS_OTHER_BUILD, "the recorder's copy", "it is another build");
		search->stored = NULL;
	}
	try_stored(search, search->stored);
	if (!is_over(search))
		search->err = finder_mounts(search->finder, &query->owner, &search->mounts);
	if (!is_over(search))
		search_elsewhere(search);
	if (found->binary)
		found->miss = (struct miss){ MISS_NONE };
	else
		found->unverified = false;
}

struct error *finder_find(struct finder *finder, const struct file_query *query,
			  const struct found **found)
{
	struct search search = { finder, query, store_find(&finder->store, query->file_id) };
	bool is_saved = stored_file_is_whole(search.stored), is_new;
	u64 numbers[] = { query->file_id, query->device, query->inode, query->id_by_path };
	CLEANUP(buf_deinit) struct buf question = { 0 };

	/* Without an id, a file that was rewritten between two runs is two questions. */
	if (!query->file_id && (!query->build_id.size || query->id_by_path))
		numbers[0] = query->time / NSEC_PER_SEC;
	buf_printf(&question, "file %d %s%c", !query->file_id, query->path, '\0');
	buf_add(&question, numbers, sizeof(numbers));
	buf_add(&question, &query->build_id, sizeof(query->build_id));
	if (!is_saved)
		owner_add_identity(&question, finder, &query->owner);
	if (query->id_by_path)
		buf_add_char(&question,
			     (char)(query->owner.state->task->process->ended == TIME_MAX));
	*found = search.found = finder_answer(finder, &question, &is_new);
	if (!search.found)
		return error_oom();
	if (is_new && wants_lines(finder->options))
		search.err = finder_mounts(finder, &query->owner, &search.mounts);
	if (is_new)
		search_everywhere(&search);
	return search.err;
}
