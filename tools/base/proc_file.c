// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* The largest is mountinfo, on a host with many containers. */
#define PROC_FILE_LIMIT ((size_t)256 << 20)

int proc_read(int dirfd, const char *path, struct buf *text)
{
	struct error *err = file_read_at(dirfd, path, PROC_FILE_LIMIT, text);
	int code = err ? err->code : 0;

	error_free(err);
	return code;
}

u32 proc_ns_inum(int dirfd, const char *path)
{
	char link[64];
	ssize_t len = readlinkat(dirfd, path, link, sizeof(link) - 1);
	const char *bracket;

	if (len < 0)
		return 0;
	link[len] = '\0';
	bracket = strchr(link, '[');
	errno = EINVAL;
	return bracket ? (u32)strtoul(bracket + 1, NULL, 10) : 0;
}

s32 proc_next_id(DIR *dir)
{
	const struct dirent *entry;
	u64 id;

	while ((entry = readdir(dir)))
		if (text_parse_u64(entry->d_name, INT32_MAX, &id) && id)
			return (s32)id;
	return 0;
}

int proc_open_id(int dirfd, s32 id)
{
	char name[16] = "self";

	if (id != PROC_SELF)
		snprintf(name, sizeof(name), "%d", id);
	return openat(dirfd, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool has_exited(s32 tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", tid);
	return !proc_ns_inum(AT_FDCWD, path) && errno == ENOENT;
}

s32 proc_live_thread(s32 pid)
{
	char path[32];
	DIR *threads;
	s32 tid;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = has_exited(pid) ? opendir(path) : NULL;
	if (!threads)
		return pid;
	do
		tid = proc_next_id(threads);
	while (tid && has_exited(tid));
	closedir(threads);
	return tid ?: pid;
}

const char *proc_value(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? found + strlen(key) : NULL;
}
