// SPDX-License-Identifier: GPL-2.0-or-later
/* Resolves a path one name at a time, since a link in one layer or mount can lead to any other. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "symbols/mounts.h"
#include "base/open.h"

#define MAX_LINKS 40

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
