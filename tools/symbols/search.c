// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/search.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/open.h"

const char *search_cure(const struct file_search *search)
{
	const struct file_query *query = search->query;

	if (search->found->build_id.size)
		return "name a directory that has this build with --binaries, or use --debuginfod";
	if (query->path_is_shared)
		return CURE_BY_PATH " and the container with --ns";
	return query->file_id ? CURE_BY_PATH : "record with nsdump record, or " CURE_BY_PATH;
}

void search_refuse(struct file_search *search, enum profile_miss kind, const char *where,
		   const char *why)
{
	struct found_file *found = search->found;

	if (!found->miss.kind)
		found->miss =
			(struct miss){ .kind = kind,
				       .reason = finder_text(search->finder, "%s: %s", where, why),
				       .cure = search_cure(search) };
}

const char *search_name(const struct file_search *search)
{
	return search->query->path_is_shared ? NULL : basename(search->query->path);
}

bool search_wants_lines(const struct symbol_options *options)
{
	return options->binaries.len || options->symfs || options->debuginfod;
}

/* The caller checks the build id or checksum of a debug file, so any place will do. */
static int open_debug(void *context, const char *path)
{
	const struct file_search *search = context;
	int fd = finder_open_symfs(search->finder, path);

	if (fd >= 0)
		return fd;
	return search->mounts ? mounts_open(search->mounts, path) : open_regular(-1, path);
}

static int open_debug_by_id(void *context, const struct build_id *id)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	const struct file_search *search = context;
	int fd = -1;

	for (int place = 0; place < ID_SEARCH_PLACES && fd < 0; place++) {
		fd = id_search_open(&search->finder->by_id, id, search_name(search), true, place,
				    &path);
		if (fd < 0 && errno == ENOTUNIQ)
			break;
	}
	return fd;
}

bool search_extract(struct file_search *search, int fd, u32 flags, struct extract_result *result)
{
	struct extract_job job = { .fd = fd,
				   .root_fd = -1,
				   .path = search->query->path,
				   .flags = flags,
				   .open_debug = open_debug,
				   .open_by_id = open_debug_by_id,
				   .context = search };

	if (search_wants_lines(search->finder->options))
		job.flags |= EXTRACT_LINES;
	search->err = extractor_run(search->finder->by_id.extractor, &job, result);
	return !search->err && !result->miss;
}

static void use_binary(struct file_search *search, struct binary *binary, const char *origin)
{
	search->err = search->err ?: binary_load(&search->finder->binaries, binary);
	if (search->err)
		return;
	if (binary->fault) {
		search_refuse(search, MISS_BAD_FILE, origin, binary->fault);
		return;
	}
	search->found->binary = binary;
	search->found->origin = finder_text(search->finder, "%s", origin);
	if (binary->warning)
		search->found->warning = binary->warning;
}

/* Takes the result's blob over, if it has one. */
static struct binary *add_binary(struct file_search *search, u64 key, struct slice image,
				 struct extract_result *result)
{
	struct finder *finder = search->finder;
	struct binary *binary = NULL;

	if (result->blob.len)
		image = (struct slice){ .at = result->blob.data, .len = result->blob.len };
	search->err = search->err ?: binaries_add(&finder->binaries, image, &result->blob, &binary);
	buf_deinit(&result->blob);
	if (!search->err && !table_put_ptr(&finder->by_content, key, binary))
		search->err = error_oom();
	if (!search->err && result->detail[0])
		binary->warning = finder_text(finder, "%s", result->detail);
	return binary;
}

void search_try_stored(struct file_search *search, const struct stored_file *file)
{
	struct extract_result result = { 0 };
	struct binary *binary;
	u64 key;

	if (search_is_over(search) || !stored_file_is_whole(file) || file->kind != NSD_FILE_ELF)
		return;
	key = hash_bytes(&file->id, sizeof(file->id), 0);
	binary = table_get_ptr(&search->finder->by_content, key);
	if (!binary && search_wants_lines(search->finder->options)) {
		AUTO_CLOSE int fd = open_in_memory(file->data.data, file->data.len);

		if (fd >= 0)
			search_extract(search, fd, EXTRACT_UNWIND, &result);
	}
	binary = binary ?:
			  add_binary(search, key,
				     (struct slice){ .at = file->data.data, .len = file->data.len },
				     &result);
	search->found->warning = finder_text(search->finder, "%s", file->detail);
	use_binary(search, binary, "capture");
	if (search->found->binary && file->build_id.size)
		search->found->build_id = file->build_id;
}

void search_try_file(struct file_search *search, int fd, const char *origin)
{
	const struct build_id *wanted = &search->found->build_id;
	AUTO_CLOSE int owned = fd;
	struct extract_result result;
	struct binary *binary;
	struct stat status;
	u64 key;

	if (fd < 0 && (errno == EACCES || errno == EMEDIUMTYPE))
		search_refuse(search, errno == EACCES ? MISS_NOT_FOUND : MISS_BAD_FILE, origin,
			      errno == EACCES ? "this user may not read it" :
						"it is not a regular file");
	if (owned < 0 || fstat(fd, &status))
		return;
	if (!search_extract(search, fd, EXTRACT_ID_ONLY, &result)) {
		search_refuse(search, MISS_BAD_FILE, origin, result.detail);
		return;
	}
	if (wanted->size && !build_id_matches(wanted, &result.build_id)) {
		search_refuse(search, MISS_OTHER_BUILD, origin, "it is another build");
		return;
	}
	key = hash_bytes(&status.st_ino, sizeof(status.st_ino), status.st_dev + 1) +
	      build_id_key(&result.build_id);
	binary = table_get_ptr(&search->finder->by_content, key);
	if (!binary && !search_extract(search, fd, EXTRACT_UNWIND, &result))
		search_refuse(search, MISS_BAD_FILE, origin, result.detail);
	else
		use_binary(search, binary ?: add_binary(search, key, (struct slice){ 0 }, &result),
			   origin);
}
