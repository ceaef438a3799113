// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helpers/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/mountinfo.h"
#include "base/open.h"
#include "base/proc_file.h"
#include "live/module/device.h"

void held_open(struct held *held, int session, u64 hold)
{
	held->file = device_open_held(session, hold, 0);
	held->parent = device_open_held(session, hold, NSD_OPEN_PARENT);
	held->user_ns = device_open_held(session, hold, NSD_OPEN_USER_NS);
	for (int i = 0; i < NSD_MOUNTS; i++)
		held->mounts[i] = device_open_held(session, hold, NSD_OPEN_MOUNT(i));
}

void held_close(struct held *held)
{
	close_fd(&held->file);
	close_fd(&held->parent);
	close_fd(&held->user_ns);
	for (int i = 0; i < NSD_MOUNTS; i++)
		close_fd(&held->mounts[i]);
}

/* Through each mount of the file system that the process at @folder in /proc has. */
static int open_place_for(const char *folder, const char *place, u64 device, held_check is_right,
			  const void *context)
{
	AUTO_CLOSE int process = open(folder, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int root = openat(process, "root", O_PATH | O_CLOEXEC);
	CLEANUP(buf_deinit) struct buf mounts = { 0 };

	if (root < 0 || proc_read(process, "mountinfo", &mounts))
		return -1;
	for (char *rest = mounts.data; rest;) {
		struct mountinfo_entry mount;
		char path[2 * PATH_MAX];
		const char *below;
		int fd;

		if (!mountinfo_parse(strsep(&rest, "\n"), &mount) || mount.device != device)
			continue;
		below = path_below(place, mount.root);
		if (!below)
			continue;
		snprintf(path, sizeof(path), "%s%s", mount.point, below);
		fd = open_in_root(root, path, O_NOFOLLOW);
		if (fd >= 0 && is_right(fd, context))
			return fd;
		close_fd(&fd);
	}
	return -1;
}

/* A recorder in a container may lack the host's mounts, which pid 1 has. */
int held_open_place(const struct held *held, u64 device, held_check is_right, const void *context)
{
	int fd;

	if (!held->place || !*held->place)
		return -1;
	fd = open_place_for("/proc/self", held->place, device, is_right, context);
	return fd >= 0 ? fd : open_place_for("/proc/1", held->place, device, is_right, context);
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
