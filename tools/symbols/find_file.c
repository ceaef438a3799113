// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a mapped file is looked for, from the most trusted place to the least. */
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "base/open.h"
#include "symbols/search.h"

#define DELETED " (deleted)"

static const char *place_name(struct file_search *search, bool in_symfs, const char *path)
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

static void try_paths_with_id(struct file_search *search, const char *path)
{
	size_t deployment = ostree_prefix_len(path);

	if (!search_is_over(search))
		search_try_file(search, finder_open_symfs(search->finder, path),
				place_name(search, true, path));
	if (!search_is_over(search) && search->mounts)
		search_try_file(search, mounts_open(search->mounts, path),
				place_name(search, false, path));
	if (!search_is_over(search) && search->mounts && deployment)
		search_try_file(search, mounts_open(search->mounts, path + deployment),
				place_name(search, false, path + deployment));
	if (!search_is_over(search))
		search_try_file(search, open_regular(-1, path), path);
}

static void refuse_shared_id(struct file_search *search)
{
	search->found->miss = (struct miss){
		.kind = MISS_OTHER_BUILD,
		.reason = "different programs have this build ID",
		.cure = CURE_BY_PATH,
	};
}

static void search_by_id(struct file_search *search)
{
	const struct build_id *id = &search->found->build_id;
	const char *path = search->query->path, *end = strstr(path, DELETED);
	CLEANUP(buf_deinit) struct buf where = { 0 };
	struct finder *finder = search->finder;
	const struct stored_file *copy = stored_files_find_build(&finder->stored, id);
	bool shared = stored_files_id_is_shared(&finder->stored, finder->by_id.extractor, id);

	/* A file from the mapped path is the likelier, should two programs have one id. */
	if (copy && !shared && !strcmp(copy->path, path))
		search_try_stored(search, copy);
	if (path[0] == '/')
		try_paths_with_id(search, path);
	if (path[0] == '/' && end && !strcmp(end, DELETED))
		try_paths_with_id(search,
				  finder_text(search->finder, "%.*s", (int)(end - path), path));
	if (!search_is_over(search) && !strcmp(path, "[vdso]"))
		search_try_file(search, open_own_vdso(), "the running kernel's vDSO");
	if (!shared)
		search_try_stored(search, copy);
	for (int i = 0; i < 2 * ID_SEARCH_PLACES && !shared && !search_is_over(search); i++) {
		int fd = id_search_open(&finder->by_id, id, search_name(search),
					i >= ID_SEARCH_PLACES, i % ID_SEARCH_PLACES, &where);

		shared = fd < 0 && errno == ENOTUNIQ;
		if (fd >= 0)
			search_try_file(search, fd, buf_str(&where));
	}
	if (shared)
		refuse_shared_id(search);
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
static bool looks_unchanged(const struct file_search *search, int fd, const struct stat *status)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	s64 mapped = finder_wall_time(search->finder, query->owner.model, query->time);

	if (stored && stored->mtime)
		return timespec_ns(status->st_mtim) == stored->mtime &&
		       (u64)status->st_size == stored->size;
	if (is_mapped_inode(query, fd, status))
		return timespec_ns(status->st_mtim) <= mapped;
	/* A process that passes for the host's may be in a container that the stream is blind to. */
	if (!search->mounts)
		return false;
	/* An overlay's inode numbers need not be those of its layers. */
	return (query->owner.model->info.flags & NSD_STREAM_HAS_REALTIME) &&
	       timespec_ns(status->st_ctim) <= mapped;
}

static void search_by_path(struct file_search *search)
{
	const char *path = search->query->path;
	const struct model *model = search->query->owner.model;
	struct finder *finder = search->finder;
	struct stat status;
	int fd;

	if (!search->query->path_is_shared || finder->narrowed)
		search_try_file(search, finder_open_symfs(finder, path),
				place_name(search, true, path));
	/* Where the stream does not name its machine, the device and inode have to decide. */
	if (search_is_over(search) ||
	    (model->info.hostname[0] && !finder_same_machine(finder, model)))
		return;
	fd = search->mounts ? mounts_open(search->mounts, path) : open_regular(-1, path);
	if (fd >= 0 && (fstat(fd, &status) || !looks_unchanged(search, fd, &status))) {
		search_refuse(search, MISS_OTHER_BUILD, place_name(search, false, path),
			      "it has changed since, or is not the file that was mapped");
		close(fd);
		return;
	}
	search_try_file(search, fd, place_name(search, false, path));
}

/*
 * perf reads one build id for each path, when it ends, and from the host's file if the container is
 * gone by then. Returns whether the id is still in doubt; one that may be another file's is dropped.
 */
static bool check_id_by_path(struct file_search *search)
{
	const struct file_owner *owner = &search->query->owner;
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
	if (fd < 0 || fstat(fd, &status) || !search_extract(search, fd, EXTRACT_ID_ONLY, &result) ||
	    !build_id_matches(id, &result.build_id))
		return true;
	if (status.st_ino != search->query->inode || !looks_unchanged(search, fd, &status))
		*id = (struct build_id){ 0 };
	return !id->size;
}

/* A rewritten file is never looked up by its path, so only a sure build id can find it. */
static void note_unsaved(struct file_search *search)
{
	struct miss *miss = &search->found->miss;

	*miss = finder_stored_miss(search->finder, search->query->owner.model, search->stored);
	if (!miss->cure)
		miss->cure = search_cure(search);
	else if (miss->kind != MISS_OTHER_BUILD || !search->found->unverified)
		miss->cure =
			finder_text(search->finder, "%s, or %s", miss->cure, search_cure(search));
}

static void search_elsewhere(struct file_search *search)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	bool changed = stored && stored->miss == NSD_MISS_CHANGED;
	struct found_file *found = search->found;

	if (stored && stored->build_id.size && !changed &&
	    (!found->build_id.size || query->id_by_path))
		found->build_id = stored->build_id;
	else if (found->build_id.size && query->id_by_path)
		found->unverified = check_id_by_path(search) || changed;
	found->unverified |= !found->build_id.size;
	if (query->file_id && !found->miss.kind)
		note_unsaved(search);
	if (found->unverified && changed)
		return;
	if (found->unverified && search->finder->options->verified_only)
		found->miss = (struct miss){ .kind = MISS_NOT_FOUND,
					     .reason = "--verified-only: it has no sure build ID",
					     .cure = "leave that option out" };
	else if (found->build_id.size)
		search_by_id(search);
	else if (query->path[0] == '/' && !search_is_over(search))
		search_by_path(search);
	if (found->miss.kind)
		return;
	found->miss = (struct miss){ .kind = MISS_NOT_FOUND, .cure = search_cure(search) };
	if (found->build_id.size)
		found->miss.reason = "no file with its build ID was found";
	else if (query->path_is_shared)
		found->miss.reason =
			"several files had this path, and no build ID tells them apart";
	else
		found->miss.reason =
			"it has no sure build ID, and the process's own files are out of reach";
}

static void search_everywhere(struct file_search *search)
{
	const struct file_query *query = search->query;
	const struct stored_file *stored = search->stored;
	struct found_file *found = search->found;

	found->build_id = query->build_id;
	if (stored && stored->build_id.size && query->build_id.size && !query->id_by_path &&
	    !build_id_matches(&stored->build_id, &query->build_id)) {
		search_refuse(search, MISS_OTHER_BUILD, "the recorder's copy",
			      "it is another build");
		search->stored = NULL;
	}
	search_try_stored(search, search->stored);
	if (!search_is_over(search))
		search->err = finder_mounts(search->finder, &query->owner, &search->mounts);
	if (!search_is_over(search))
		search_elsewhere(search);
	if (found->binary)
		found->miss = (struct miss){ .kind = MISS_NONE };
	else
		found->unverified = false;
}

struct error *finder_find(struct finder *finder, const struct file_query *query,
			  const struct found_file **found)
{
	struct file_search search = { .finder = finder,
				      .query = query,
				      .stored =
					      stored_files_find(&finder->stored, query->file_id) };
	bool is_saved = stored_file_is_whole(search.stored), is_new;
	u64 numbers[] = { query->file_id, query->device, query->inode, query->id_by_path };
	CLEANUP(buf_deinit) struct buf question = { 0 };

	/* Without an id, a file that was rewritten between two runs is two questions. */
	if (!query->file_id && (!query->build_id.size || query->id_by_path))
		numbers[0] = query->time / NSEC_PER_SEC;
	buf_printf(&question, "file %d %d %s%c", !query->file_id, is_saved, query->path, '\0');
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
	if (is_new && search_wants_lines(finder->options))
		search.err = finder_mounts(finder, &query->owner, &search.mounts);
	if (is_new)
		search_everywhere(&search);
	return search.err;
}
