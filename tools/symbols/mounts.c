// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/mounts.h"

#include <errno.h>
#include <libmount/libmount.h>
#include <string.h>

#include "base/text.h"
#include "base/open.h"

#define MAX_MOUNTS 16384
#define MAX_HOST_MATCHES 4
#define MAX_LINKS 40

struct mount_table {
	struct libmnt_table *table;
	VEC(struct libmnt_fs *) list;
};

static void mount_table_deinit(struct mount_table *mounts)
{
	mnt_unref_table(mounts->table);
	vec_deinit(&mounts->list);
}

static bool mount_table_parse(struct mount_table *mounts, const char *text)
{
	FILE *stream = *text ? fmemopen((char *)text, strlen(text), "r") : NULL;
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	bool ok = iter && (stream || !*text);
	struct libmnt_fs *fs;

	mounts->table = mnt_new_table();
	ok = ok && mounts->table;
	/* What a damaged text gives before the damage is still right. */
	if (ok && stream)
		mnt_table_parse_stream(mounts->table, stream, "mountinfo");
	while (ok && mounts->list.len < MAX_MOUNTS && !mnt_table_next_fs(mounts->table, iter, &fs))
		if (mnt_fs_get_target(fs) && mnt_fs_get_root(fs) && mnt_fs_get_fstype(fs))
			ok = vec_push(&mounts->list, fs);
	mnt_free_iter(iter);
	if (stream)
		(void)fclose(stream);
	return ok;
}

static void source_deinit(struct mount_source *source)
{
	free(source->target);
	free(source->inside);
	layers_deinit(&source->layers);
}

/* Takes @layers over. */
static bool add_source(struct mounts *mounts, const char *target, const char *inside,
		       struct layers *layers)
{
	struct mount_source source = { .target = strdup(target),
				       .inside = strdup(inside),
				       .layers = *layers };

	*layers = (struct layers){ 0 };
	if (source.target && source.inside && vec_push(&mounts->sources, source))
		return true;
	source_deinit(&source);
	return false;
}

static bool add_directory(struct mounts *mounts, const char *target, const char *directory,
			  const char *inside)
{
	struct layers layers = { 0 };

	return layers_add(&layers, "%s", directory) && add_source(mounts, target, inside, &layers);
}

/* Device numbers are reused, so the file system's type and options must agree as well. */
static bool is_same_file_system(struct libmnt_fs *a, struct libmnt_fs *b)
{
	const char *type = mnt_fs_get_fstype(a);

	if (mnt_fs_get_devno(a) != mnt_fs_get_devno(b) || strcmp(type, mnt_fs_get_fstype(b)) != 0)
		return false;
	return strcmp(type, "overlay") != 0 ||
	       !strcmp(mnt_fs_get_fs_options(a) ?: "", mnt_fs_get_fs_options(b) ?: "");
}

static bool add_host_mounts(struct mounts *mounts, struct libmnt_fs *fs,
			    const struct mount_table *host)
{
	size_t limit = mounts->sources.len + MAX_HOST_MATCHES;

	vec_for_each(other, &host->list) {
		const char *inside;

		if (!is_same_file_system(fs, *other) || mounts->sources.len == limit)
			continue;
		inside = path_below(mnt_fs_get_root(fs), mnt_fs_get_root(*other));
		if (inside && !add_directory(mounts, mnt_fs_get_target(fs),
					     mnt_fs_get_target(*other), inside))
			return false;
	}
	return true;
}

static bool add_podman(struct mounts *mounts, const struct mount_facts *facts,
		       const struct mount_table *host)
{
	CLEANUP(layers_deinit) struct layers layers = { 0 };
	CLEANUP(layers_deinit) struct layers hints = { 0 };

	/* The storage mounts its overlay directory on itself, and each container below that. */
	vec_for_each(fs, &host->list) {
		const char *target = mnt_fs_get_target(*fs), *end = strstr(target, "/overlay");

		if (end && !layers_add(&hints, "%.*s", (int)(end - target), target))
			return false;
	}
	return layers_add_podman(&layers, facts->cgroup, facts->container_id, facts->uid, &hints) &&
	       add_source(mounts, "/", "", &layers);
}

/* A mount hides what was mounted at its target before. */
static void drop_hidden(struct mounts *mounts, const char *target)
{
	size_t kept = 0;

	vec_for_each(source, &mounts->sources) {
		if (strcmp(source->target, target) != 0)
			mounts->sources.at[kept++] = *source;
		else
			source_deinit(source);
	}
	mounts->sources.len = kept;
}

static bool add_mount(struct mounts *mounts, struct libmnt_fs *fs, const struct mount_facts *facts,
		      const struct mount_table *host)
{
	const char *target = mnt_fs_get_target(fs), *type = mnt_fs_get_fstype(fs);
	CLEANUP(layers_deinit) struct layers layers = { 0 };

	drop_hidden(mounts, target);
	if ((!mnt_fs_is_pseudofs(fs) || strstr(type, "overlay") || !strcmp(type, "tmpfs") ||
	     !strcmp(type, "rootfs") || !strcmp(type, "ramfs")) &&
	    !add_host_mounts(mounts, fs, host))
		return false;
	if (!strcmp(target, "/") && text_skip_prefix(type, "fuse"))
		return add_podman(mounts, facts, host);
	if (!strcmp(type, "overlay") &&
	    !layers_add_overlay(&layers, mnt_fs_get_fs_options(fs) ?: ""))
		return false;
	/* Even with no layers: it keeps what lies under the mount point from being found. */
	return add_source(mounts, target, mnt_fs_get_root(fs), &layers);
}

/* Any container can have this file, so it may not point at just any directory of the host. */
static bool add_deployment(struct mounts *mounts, const char *target, const char *path)
{
	return path[0] != '/' || strcmp(strrchr(path, '/'), "/files") != 0 ||
	       add_directory(mounts, target, path, "");
}

static bool add_flatpak(struct mounts *mounts, const char *info)
{
	AUTO_FREE char *copy = strdup(info);
	bool in_instance = false, ok = copy;
	const char *path;

	for (char *rest = copy, *line; ok && (line = strsep(&rest, "\n"));) {
		if (*line == '[')
			in_instance = !strcmp(line, "[Instance]");
		else if (in_instance && (path = text_skip_prefix(line, "app-path=")))
			ok = add_deployment(mounts, "/app", path);
		else if (in_instance && (path = text_skip_prefix(line, "runtime-path=")))
			ok = add_deployment(mounts, "/usr", path);
	}
	return ok;
}

static bool has_root(const struct mounts *mounts)
{
	vec_for_each(source, &mounts->sources)
		if (!strcmp(source->target, "/"))
			return true;
	return false;
}

struct error *mounts_init(struct mounts *mounts, const struct mount_facts *facts)
{
	CLEANUP(mount_table_deinit) struct mount_table host = { 0 };
	CLEANUP(mount_table_deinit) struct mount_table own = { 0 };
	bool ok = mount_table_parse(&host, facts->host_mountinfo) &&
		  mount_table_parse(&own, facts->mountinfo);

	vec_for_each(fs, &own.list)
		ok = ok && add_mount(mounts, *fs, facts, &host);
	ok = ok && add_flatpak(mounts, facts->flatpak_info);
	/* After chroot to a directory that is no mount point, mountinfo has no line for the root. */
	if (ok && !has_root(mounts))
		ok = facts->root[0] == '/' && facts->root[1] ?
			     add_directory(mounts, "/", facts->root, "") :
			     add_podman(mounts, facts, &host);
	return ok ? NULL : error_oom();
}

void mounts_deinit(struct mounts *mounts)
{
	vec_for_each(source, &mounts->sources)
		source_deinit(source);
	vec_deinit(&mounts->sources);
}

static bool has_dot_dot(const char *path)
{
	for (; (path = strstr(path, "/..")); path++)
		if (!path[3] || path[3] == '/')
			return true;
	return false;
}

/* An O_PATH descriptor for @path, which has no links before its last name; or -1. */
static int look_up(const struct mounts *mounts, const char *path)
{
	char inside[2 * PATH_MAX];
	const char *target = "";
	int fd = -1;

	vec_for_each(source, &mounts->sources)
		if (path_below(path, source->target) && strlen(source->target) > strlen(target))
			target = source->target;
	vec_for_each(source, &mounts->sources) {
		if (fd >= 0 || strcmp(source->target, target) != 0)
			continue;
		snprintf(inside, sizeof(inside), "%s%s", source->inside, path_below(path, target));
		if (!has_dot_dot(inside))
			fd = layers_look_up(&source->layers, inside);
	}
	return fd;
}

static void drop_last_name(struct buf *path)
{
	while (path->len && path->data[--path->len] != '/')
		;
}

/* If @fd is a link, puts its target in front of *@rest, in @pending. */
static bool follow(int fd, struct buf *resolved, char *pending, const char **rest)
{
	char target[PATH_MAX];
	ssize_t len = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof(target));
	size_t rest_size = strlen(*rest) + 1;

	if (len <= 0 || (size_t)len + rest_size > PATH_MAX)
		return false;
	memmove(pending + len, *rest, rest_size);
	memcpy(pending, target, (size_t)len);
	*rest = pending;
	drop_last_name(resolved);
	if (target[0] == '/')
		resolved->len = 0;
	return true;
}

/* Resolves one name at a time, since a link in one layer or mount can lead to any other. */
int mounts_open(const struct mounts *mounts, const char *path)
{
	CLEANUP(buf_deinit) struct buf resolved = { 0 };
	char pending[PATH_MAX];
	const char *rest = pending;
	AUTO_CLOSE int fd = -1;
	int links = 0;

	if (snprintf(pending, sizeof(pending), "%s", path) >= PATH_MAX)
		pending[0] = '\0';
	while (*(rest += strspn(rest, "/")) && links <= MAX_LINKS && resolved.len < PATH_MAX) {
		const char *name = rest;
		size_t len = strcspn(name, "/");

		rest += len;
		close_fd(&fd);
		if (len <= 2 && !strncmp(name, "..", len)) {
			if (len == 2)
				drop_last_name(&resolved);
			continue;
		}
		buf_add_char(&resolved, '/');
		buf_add(&resolved, name, len);
		/* A directory that cannot be reached can still have a mount below it that can. */
		fd = look_up(mounts, buf_str(&resolved));
		if (follow(fd, &resolved, pending, &rest)) {
			close_fd(&fd);
			links++;
		}
	}
	if (fd >= 0 && !*rest)
		return open_regular_again(fd);
	errno = ENOENT;
	return -1;
}
