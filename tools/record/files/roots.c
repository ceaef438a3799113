// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/proc_file.h"
#include "base/open.h"

#define MOUNTINFO_LIMIT ((size_t)16 << 20)
#define FLATPAK_INFO_LIMIT ((size_t)1 << 20)
#define FLATPAK_HEAD 4096
/* Jobs outlast a root, so its path is never freed. A later one stays unknown. */
#define PATHS_MAX 16384

struct root_description {
	struct job job;
	struct root *root;
	struct nsd_level innermost;
	void (*done)(void *context, const struct root *root);
	void *context;
};

static u64 key_of(const struct root_identity *identity)
{
	return hash_bytes(identity, sizeof(*identity), 0);
}

void roots_init(struct roots *roots, struct record_context *context)
{
	roots->context = context;
	roots->own = (struct root){ .path = "/", .roots = roots, .users = 1 };
	roots->own.identity.mnt_ns = proc_ns_inum(AT_FDCWD, "/proc/self/ns/mnt");
}

void roots_deinit(struct roots *roots)
{
	table_deinit(&roots->by_identity);
	intern_deinit(&roots->paths);
}

static void set_path(struct root *root, const char *path)
{
	struct intern *paths = &root->roots->paths;
	u32 number = path && *path ? intern_find(paths, path, strlen(path)) : INTERN_NONE;

	if (number == INTERN_NONE && path && *path && paths->entries.len < PATHS_MAX)
		number = intern_add_str(paths, path);
	if (number != INTERN_NONE)
		root->path = intern_get(paths, number);
}

struct root *roots_find(struct roots *roots, struct root_identity identity, const char *path)
{
	struct root *root = table_get_ptr(&roots->by_identity, key_of(&identity));

	if (!root) {
		root = calloc(1, sizeof(*root));
		if (!root || !table_put_ptr(&roots->by_identity, key_of(&identity), root)) {
			free(root);
			return NULL;
		}
		root->identity = identity;
		root->roots = roots;
	}
	set_path(root, path);
	return root;
}

void root_assign(struct root **user, struct root *root)
{
	struct root *old = *user;

	if (root)
		root->users++;
	*user = root;
	if (old && !--old->users) {
		table_remove(&old->roots->by_identity, key_of(&old->identity));
		free(old);
	}
}

struct root_identity root_identity_of(int fd)
{
	struct file_version version = { 0 };

	version_read(fd, false, &version);
	return (struct root_identity){ .device = version.device, .inode = version.inode };
}

/* Gives the file's text, after @prefix and a NUL. */
static void give_file(int fd, size_t limit, const char *prefix, struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	CLEANUP(buf_deinit) struct buf all = { 0 };
	struct error *err = fd < 0 ? NULL : file_read_fd(fd, "", limit, &text);

	errno = err ? err->code : errno;
	buf_add(&all, prefix, strlen(prefix) + 1);
	buf_add(&all, text.data, text.len);
	if (fd < 0 || err || all.failed)
		job_miss_errno(result);
	else if (!text.len) /* a root that has been unmounted sees no mount */
		job_miss(result, NSD_MISS_GONE, "");
	else
		job_give(result, all.data, all.len);
	error_free(err);
}

/* The process may have moved to another root. The device is no test: stat() makes some up. */
static void read_mountinfo(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = origin_open_proc(&args->origin, "mountinfo", O_RDONLY);
	AUTO_CLOSE int root = origin_open_proc(&args->origin, "root", O_PATH);
	u64 inode = root_identity_of(root).inode;
	char link[PATH_MAX];

	if (root < 0 || (inode && args->version.inode && inode != args->version.inode))
		return job_miss(result, NSD_MISS_GONE, "");
	path_of_fd(root, link);
	give_file(fd, MOUNTINFO_LIMIT, link, result);
}

static void read_flatpak_info(const struct job_args *args, const char *path,
			      struct job_result *result)
{
	AUTO_CLOSE int handle = origin_open(&args->origin, &args->held, NULL, path, 0);
	AUTO_CLOSE int fd = handle < 0 ? -1 : open_regular_again(handle);

	give_file(fd, FLATPAK_INFO_LIMIT, "", result);
}

static bool find_key(const char *text, const char *group, const char *key, char value[NAME_MAX + 1])
{
	const char *start = strstr(text, group), *line = start ? strstr(start, key) : NULL;
	const char *next_group = start ? strstr(start, "\n[") : NULL;

	return line && (!next_group || line < next_group) &&
	       sscanf(line + strlen(key), "%255[^\n]", value) == 1;
}

/* Without systemd, a flatpak has no cgroup to be known by. */
static void name_flatpak(const struct root_description *what, const struct job_result *result)
{
	struct nsd_container rec = { .ns_start_time = what->innermost.ns_start_time,
				     .ns_inum = what->innermost.ns_inum };
	char text[FLATPAK_HEAD + 1] = "", name[NAME_MAX + 1], id[NAME_MAX + 1];
	CLEANUP(buf_deinit) struct buf buf = { 0 };
	struct record_context *context = what->root->roots->context;

	memcpy(text, result->data, min(result->size, (u64)FLATPAK_HEAD));
	if (!find_key(text, "[Application]", "\nname=", name) ||
	    !find_key(text, "[Instance]", "\ninstance-id=", id))
		return;
	record_begin(&buf, NSD_CONTAINER);
	rec.runtime = record_add_text(&buf, 0, "flatpak");
	rec.id = record_add_text(&buf, 0, id);
	rec.name = record_add_text(&buf, 0, name);
	if (check_memory(context, record_end(&buf, 0, &rec, context->recording->now)))
		recording_add_in_turn(context->recording, (const void *)buf.data);
}

static void described(struct job *job, struct job_result *result)
{
	AUTO_FREE struct root_description *what = container_of(job, struct root_description, job);
	struct root *root = what->root;
	bool mounts = job->work == read_mountinfo;
	struct nsd_file file = { .file_id = mounts ? root->mountinfo.id : root->flatpak_info.id,
				 .kind = mounts ? NSD_FILE_MOUNTINFO : NSD_FILE_FLATPAK_INFO };

	if (result->size) {
		size_t skipped = strlen(result->data) + 1;

		set_path(root, result->data);
		result->data += skipped;
		result->size -= skipped;
	}
	recording_add_file(root->roots->context->recording, file, job->path, result);
	if (!mounts && result->size && what->innermost.level)
		name_flatpak(what, result);
	/* Another of its processes may last longer. */
	if (mounts && result->miss == NSD_MISS_GONE)
		root->has_mountinfo = false;
	if (mounts)
		what->done(what->context, root);
	root_assign(&what->root, NULL);
}

static bool submit(struct root_description what, s32 pid, job_work work, const char *path)
{
	struct record_context *context = what.root->roots->context;
	struct root_description *copy = malloc(sizeof(*copy));

	if (!check_memory(context, copy))
		return false;
	*copy = what;
	copy->root->users++;
	copy->job = (struct job){
		.work = work,
		.done = described,
		.args.origin = { .pid = pid, .mnt_ns = (u32)what.root->identity.mnt_ns },
		.args.version.inode = what.root->identity.inode,
		.path = path,
		.group = key_of(&what.root->identity),
	};
	pool_submit(&context->pool, &copy->job);
	return true;
}

bool roots_describe(struct root *root, s32 pid, const struct nsd_level *innermost,
		    void (*done)(void *context, const struct root *root), void *context)
{
	struct root_description what = {
		.root = root, .innermost = *innermost, .done = done, .context = context
	};
	struct roots *roots = root->roots;

	if (pool_is_swamped(&roots->context->pool) ||
	    (!recording_refer(roots->context->recording, &root->mountinfo) && root->has_mountinfo))
		return true;
	if (root->identity.mnt_ns != roots->own.identity.mnt_ns &&
	    recording_refer(roots->context->recording, &root->flatpak_info))
		submit(what, pid, read_flatpak_info, "/.flatpak-info");
	root->has_mountinfo = submit(what, pid, read_mountinfo, "/proc/self/mountinfo");
	return !root->has_mountinfo;
}
