// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helpers/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "live/module/hold.h"
#include "base/proc_file.h"
#include "base/open.h"

void held_open(struct held *held, int session, u64 hold)
{
	held->file = hold_open(session, hold, 0);
	held->parent = hold_open(session, hold, NSD_OPEN_PARENT);
	held->user_ns = hold_open(session, hold, NSD_OPEN_USER_NS);
	for (int i = 0; i < NSD_MOUNTS; i++)
		held->mounts[i] = hold_open(session, hold, NSD_OPEN_MOUNT(i));
}

void held_close(struct held *held)
{
	close_fd(&held->file);
	close_fd(&held->parent);
	close_fd(&held->user_ns);
	for (int i = 0; i < NSD_MOUNTS; i++)
		close_fd(&held->mounts[i]);
}

int origin_open_proc(const struct file_origin *origin, const char *name, int flags)
{
	s32 tid = proc_live_thread(origin->pid);
	char path[96];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	fd = open(path, flags | O_CLOEXEC);
	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", tid);
	if (fd >= 0 && origin->mnt_ns && proc_ns_inum(AT_FDCWD, path) != origin->mnt_ns) {
		close_fd(&fd);
		errno = ESRCH;
	}
	return fd;
}

static int open_in_mounts(const struct held *held, const char *path, int flags)
{
	static const char *const points[NSD_MOUNTS] = NSD_MOUNT_POINTS;

	for (int i = NSD_MOUNTS; i--;) {
		const char *rest = path_below(path, points[i]);

		if (rest && held->mounts[i] >= 0)
			return open_in_root(held->mounts[i], rest, flags);
	}
	errno = ENOENT;
	return -1;
}

/* Climbs from the held file's directory to the one that it shares with @path. */
static int open_beside(const struct held *held, const char *held_path, const char *path, int flags)
{
	AUTO_CLOSE int folder = openat(held->parent, ".", O_PATH | O_CLOEXEC);
	size_t shared = 0;

	for (size_t i = 0; path[i] && path[i] == held_path[i]; i++)
		shared = path[i] == '/' ? i + 1 : shared;
	for (const char *at = held_path + shared; folder >= 0 && (at = strchr(at, '/')); at++) {
		int above = openat(folder, "..", O_PATH | O_CLOEXEC);

		close(folder);
		folder = above;
	}
	return folder < 0 ? -1 : open_in_root(folder, path + shared, flags);
}

int origin_open(const struct file_origin *origin, const struct held *held, const char *held_path,
		const char *path, int flags)
{
	AUTO_CLOSE int root = origin_open_proc(origin, "root", O_PATH);
	int fd, code;

	if (root < 0 && origin->root)
		root = open(origin->root, O_PATH | O_CLOEXEC);
	fd = root < 0 ? -1 : open_in_root(root, path, flags);
	code = errno;
	/* Even if the root was there: a container's mounts come apart as it ends. */
	if (fd < 0)
		fd = open_in_mounts(held, path, flags);
	if (fd < 0 && held_path && held->parent >= 0)
		fd = open_beside(held, held_path, path, flags);
	if (fd < 0)
		errno = code;
	return fd;
}
