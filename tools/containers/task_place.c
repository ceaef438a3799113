// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/task_place.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "base/open.h"
#include "base/proc_file.h"

#define FILEID_KERNFS 0xfe

void place_reader_init(struct place_reader *reader)
{
	const char *mounts;
	struct stat st;

	*reader = (struct place_reader){
		.own_uts_ns = stat("/proc/thread-self/ns/uts", &st) ? 0 : st.st_ino,
	};
	mounts =
		proc_read(AT_FDCWD, "/proc/self/mountinfo", &reader->text) ? "" : reader->text.data;
	cgroup_mount_init(&reader->v2, mounts, NULL);
	cgroup_mount_init(&reader->pids, mounts, "pids");
	cgroup_mount_init_wider(&reader->wider_v2, &reader->v2, NULL);
	cgroup_mount_init_wider(&reader->wider_pids, &reader->pids, "pids");
	reader->has_v1 = reader->v2.fd < 0 || strstr(mounts, " - cgroup ");
	uname(&reader->own);
}

void place_reader_deinit(struct place_reader *reader)
{
	buf_deinit(&reader->text);
	cgroup_mount_deinit(&reader->v2);
	cgroup_mount_deinit(&reader->pids);
	cgroup_mount_deinit(&reader->wider_v2);
	cgroup_mount_deinit(&reader->wider_pids);
}

static const struct cgroup_mount *mount_of(const struct place_reader *reader, u64 id)
{
	return id & NSD_CGROUP_V1 ? &reader->pids : &reader->v2;
}

static bool read_cgroup_file(struct place_reader *reader, s32 tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", tid);
	return !proc_read(AT_FDCWD, path, &reader->text);
}

/* This outlives the task, but needs CAP_DAC_READ_SEARCH. */
static int open_by_id(const struct cgroup_mount *mount, u64 id)
{
	union {
		struct file_handle head;
		char bytes[sizeof(struct file_handle) + sizeof(u64)];
	} handle = { .head = { .handle_bytes = sizeof(id), .handle_type = FILEID_KERNFS } };
	AUTO_CLOSE int top = openat(mount->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	id &= ~NSD_CGROUP_V1;
	memcpy(handle.bytes + sizeof(handle.head), &id, sizeof(id));
	return open_by_handle_at(top, &handle.head, O_PATH | O_CLOEXEC);
}

bool place_cgroup_exists(struct place_reader *reader, u64 id)
{
	AUTO_CLOSE int fd = open_by_id(mount_of(reader, id), id);

	return fd >= 0;
}

static bool path_by_id(const struct cgroup_mount *mount, u64 id, char path[PATH_MAX])
{
	AUTO_CLOSE int fd = open_by_id(mount, id);
	char found[PATH_MAX], point[PATH_MAX];
	const char *below;

	if (fd < 0)
		return false;
	path_of_fd(fd, found);
	path_of_fd(mount->fd, point);
	/* For one that lies outside the mount, the kernel shows "/". */
	below = *found ? path_below(found, point) : NULL;
	return below && snprintf(path, PATH_MAX, "%.*s%s", (int)mount->root.len,
				 mount->root.data ?: "", below) < PATH_MAX;
}

static bool path_by_task(struct place_reader *reader, const struct nsd_task *task,
			 char path[PATH_MAX])
{
	const struct cgroup_mount *mount = mount_of(reader, task->cgroup_id);
	const char *line = read_cgroup_file(reader, task->tid) ?
				   cgroup_path_in(reader->text.data,
						  task->cgroup_id & NSD_CGROUP_V1 ? "pids" : NULL) :
				   NULL;

	if (!line)
		return false;
	snprintf(path, PATH_MAX, "%.*s", (int)strcspn(line, "\n"), line);
	/* The task may have moved since its record, or its id may be another's by now. */
	return cgroup_mount_inode(mount, path) == (task->cgroup_id & ~NSD_CGROUP_V1);
}

/* Nothing shows a UTS namespace's name from outside, so this thread steps in for a moment. */
bool place_host_name(const struct nsd_task *task, struct utsname *names)
{
	AUTO_CLOSE int own = open("/proc/thread-self/ns/uts", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int other = -1;
	struct stat st;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/uts", task->tid);
	if (own < 0 || fstat(own, &st) || st.st_ino == task->uts_ns)
		return false;
	other = open(path, O_RDONLY | O_CLOEXEC);
	/* Entering our own first proves that the way back is open. */
	if (other < 0 || fstat(other, &st) || st.st_ino != task->uts_ns ||
	    setns(own, CLONE_NEWUTS) || setns(other, CLONE_NEWUTS))
		return false;
	uname(names);
	return !setns(own, CLONE_NEWUTS);
}

bool place_cgroup_path(struct place_reader *reader, const struct nsd_task *task,
		       char path[PATH_MAX])
{
	u64 id = task->cgroup_id;

	return path_by_id(mount_of(reader, id), id, path) ||
	       path_by_id(id & NSD_CGROUP_V1 ? &reader->wider_pids : &reader->wider_v2, id, path) ||
	       path_by_task(reader, task, path);
}

bool place_any_container(struct place_reader *reader, s32 tid, struct container_id *container)
{
	char *rest, *line;

	if (!read_cgroup_file(reader, tid))
		return false;
	for (rest = reader->text.data; (line = strsep(&rest, "\n"));)
		if (container_from_cgroup(line, container))
			break;
	return true;
}
