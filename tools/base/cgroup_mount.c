// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/cgroup_mount.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "base/mountinfo.h"
#include "base/proc_file.h"
#include "base/text.h"

/* @list has commas, and ends at a colon or with its line. */
static bool has_word(const char *list, const char *word)
{
	for (;; list++) {
		size_t len = strcspn(list, ",:\n");

		if (len == strlen(word) && !strncmp(list, word, len))
			return true;
		list += len;
		if (*list != ',')
			return false;
	}
}

/* The mount on a @line of the mountinfo of a process with the root @folder, if it is the hierarchy's. */
static int open_mount(const char *folder, char *line, const char *controller,
		      struct mountinfo_entry *entry)
{
	char path[PATH_MAX];
	struct statfs fs;
	int fd;

	if (!strstr(line, controller ? " - cgroup " : " - cgroup2 ") ||
	    (controller && !has_word(strrchr(line, ' ') + 1, controller)) ||
	    !mountinfo_parse(line, entry))
		return -1;
	snprintf(path, sizeof(path), "%s%s", folder, entry->point);
	fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	/* Another mount may cover it. */
	if (fd >= 0 && (fstatfs(fd, &fs) ||
			fs.f_type != (controller ? CGROUP_SUPER_MAGIC : CGROUP2_SUPER_MAGIC)))
		close_fd(&fd);
	return fd;
}

static void consider(struct cgroup_mount *mount, char *line, const char *controller)
{
	struct mountinfo_entry entry;
	AUTO_CLOSE int fd = open_mount("", line, controller, &entry);
	const char *root;

	if (fd < 0)
		return;
	root = strcmp(entry.root, "/") ? entry.root : "";
	if (mount->fd >= 0 && strlen(root) >= mount->root.len)
		return;
	close_fd(&mount->fd);
	mount->fd = fd;
	fd = -1;
	mount->root.len = 0;
	buf_add_str(&mount->root, root);
}

void cgroup_mount_init(struct cgroup_mount *mount, const char *mountinfo, const char *controller)
{
	AUTO_FREE char *copy = strdup(mountinfo);

	*mount = (struct cgroup_mount){ .fd = -1 };
	for (char *rest = copy; rest;)
		consider(mount, strsep(&rest, "\n"), controller);
}

static bool shows_all(int fd)
{
	struct stat st;

	return fd >= 0 && !fstat(fd, &st) && st.st_ino == ROOT_CGROUP_ID;
}

void cgroup_mount_init_wider(struct cgroup_mount *wider, const struct cgroup_mount *own,
			     const char *controller)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	struct mountinfo_entry entry;

	*wider = (struct cgroup_mount){ .fd = -1 };
	if (own->fd < 0 || shows_all(own->fd) || proc_read(AT_FDCWD, "/proc/1/mountinfo", &text))
		return;
	for (char *rest = text.data; rest && wider->fd < 0;) {
		wider->fd = open_mount("/proc/1/root", strsep(&rest, "\n"), controller, &entry);
		if (!shows_all(wider->fd))
			close_fd(&wider->fd);
	}
}

void cgroup_mount_deinit(struct cgroup_mount *mount)
{
	close_fd(&mount->fd);
	buf_deinit(&mount->root);
}

const char *cgroup_mount_below(const struct cgroup_mount *mount, const char *path)
{
	const struct buf *root = &mount->root;

	if (mount->fd < 0 || root->failed || (root->len && strncmp(path, root->data, root->len)))
		return NULL;
	path += root->len;
	/* A cgroup outside the reader's cgroup namespace starts with "/..". */
	if ((*path && *path != '/') || !strcmp(path, "/..") || text_skip_prefix(path, "/../"))
		return NULL;
	return strcmp(path, "/") ? path : path + 1;
}

u64 cgroup_mount_inode(const struct cgroup_mount *mount, const char *path)
{
	AUTO_FREE char *line = strndup(path, strcspn(path, "\n"));
	const char *below = line ? cgroup_mount_below(mount, line) : NULL;
	struct stat st;

	return !below || fstatat(mount->fd, below + !!*below, &st, AT_EMPTY_PATH) ? 0 : st.st_ino;
}

const char *cgroup_path_in(const char *text, const char *controller)
{
	for (const char *list; (list = strchr(text, ':')); text = strchrnul(list, '\n')) {
		const char *path = strchr(++list, ':');

		if (path && (controller ? has_word(list, controller) : path == list))
			return path + 1;
	}
	return NULL;
}
