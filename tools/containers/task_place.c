// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/task_place.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "base/open.h"
#include "base/proc_file.h"

#define FILEID_KERNFS 0xfe

void place_reader_init(struct place_reader *reader)
{
	struct statfs fs;
	struct stat st;

	*reader = (struct place_reader){
		.has_v1 = statfs("/sys/fs/cgroup", &fs) || fs.f_type != CGROUP2_SUPER_MAGIC,
		.own_uts_ns = stat("/proc/thread-self/ns/uts", &st) ? 0 : st.st_ino,
	};
	reader->v2_fd = open(reader->has_v1 ? "/sys/fs/cgroup/unified" : "/sys/fs/cgroup",
			     O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	uname(&reader->own);
}

void place_reader_deinit(struct place_reader *reader)
{
	buf_deinit(&reader->text);
	close_fd(&reader->v2_fd);
}

static bool read_cgroup_file(struct place_reader *reader, s32 tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", tid);
	return !proc_read(AT_FDCWD, path, &reader->text);
}

/* This outlives the task, but needs CAP_DAC_READ_SEARCH. */
static bool path_by_id(struct place_reader *reader, u64 id, char path[PATH_MAX])
{
	union {
		struct file_handle head;
		char bytes[sizeof(struct file_handle) + sizeof(u64)];
	} handle = { .head = { .handle_bytes = sizeof(id), .handle_type = FILEID_KERNFS } };
	AUTO_CLOSE int fd = -1;

	memcpy(handle.bytes + sizeof(handle.head), &id, sizeof(id));
	fd = open_by_handle_at(reader->v2_fd, &handle.head, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return false;
	path_of_fd(fd, path);
	return *path;
}

static bool path_by_task(struct place_reader *reader, const struct nsd_task *task,
			 char path[PATH_MAX])
{
	const char *line =
		read_cgroup_file(reader, task->tid) ? strstr(reader->text.data, "0::/") : NULL;
	struct stat st;

	if (!line)
		return false;
	snprintf(path, PATH_MAX, ".%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	/* The task may have moved since its record, or its id may be another's by now. */
	return !fstatat(reader->v2_fd, path, &st, 0) && st.st_ino == task->cgroup_id;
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
	return path_by_id(reader, task->cgroup_id, path) || path_by_task(reader, task, path);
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
