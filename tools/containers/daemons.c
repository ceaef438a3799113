// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/daemons.h"

#include <fcntl.h>

#include "base/proc_file.h"
#include "base/slice.h"
#include "base/text.h"
#include "base/times.h"
#include "containers/cgroup_path.h"

/* A scan is followed by this many times as long without one. */
#define SCAN_REST 20

/* Whether the file at @path is the one that is sought. If so, @path becomes what it stands for. */
typedef bool (*file_matcher)(char *path);

/* It is open for as long as the daemon runs. */
static bool match_docker(char *path)
{
	return cut_suffix(path, "/volumes/metadata.db");
}

static bool match_containerd(char *path)
{
	return slice_ends(slice_of(path), "/io.containerd.metadata.v1.bolt/meta.db");
}

/* It keeps the root's file system from being made read-only. */
static bool match_lxc(char *path)
{
	cut_suffix(path, " (deleted)");
	return cut_suffix(path, "/.lxc_keep") || cut_suffix(path, "/.lxc-keep");
}

/* FOLDER/.#NAME.lck is the lock on FOLDER/NAME. */
static bool match_nspawn(char *path)
{
	char *name = strrchr(path, '/');

	if (!name || !text_skip_prefix(name, "/.#") || !cut_suffix(name, ".lck"))
		return false;
	memmove(name + 1, name + 3, strlen(name + 3) + 1);
	return true;
}

static bool find_open_file(int process, file_matcher match, char path[PATH_MAX])
{
	int fd = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!dir) {
		close_fd(&fd);
		return false;
	}
	while ((entry = readdir(dir))) {
		path[max(readlinkat(fd, entry->d_name, path, PATH_MAX - 1), 0)] = '\0';
		if (*path == '/' && match(path))
			break;
	}
	closedir(dir);
	return entry;
}

static u32 namespace_depth(struct buf *status)
{
	u32 depth = 0;

	for (const char *at = proc_value(status->data, "\nNSpid:"); at && *at && *at != '\n'; at++)
		depth += *at == '\t';
	return depth;
}

static void consider(struct daemon_list *list, int proc, s32 pid, struct buf *text)
{
	struct daemon daemon = { .kind = DAEMON_DOCKER };
	AUTO_CLOSE int process = -1;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%d/comm", pid);
	if (proc_read(proc, path, text))
		return;
	if (!strcmp(text->data, "containerd\n"))
		daemon.kind = DAEMON_CONTAINERD;
	else if (strcmp(text->data, "dockerd\n"))
		return;
	process = proc_open_id(proc, pid);
	if (process < 0 || proc_read(process, "status", text) ||
	    !find_open_file(process, daemon.kind == DAEMON_DOCKER ? match_docker : match_containerd,
			    path))
		return;
	daemon.uid = (u32)strtoul(proc_value(text->data, "\nUid:") ?: "-1", NULL, 10);
	daemon.depth = namespace_depth(text);
	if (asprintf(&daemon.state, "/proc/%d/root%s", pid, path) >= 0 &&
	    !vec_push(&list->all, daemon))
		free(daemon.state);
}

void daemon_list_deinit(struct daemon_list *list)
{
	vec_for_each(daemon, &list->all)
		free(daemon->state);
	vec_deinit(&list->all);
	list->next_scan = 0;
}

static int by_depth(const void *a, const void *b)
{
	return (int)((const struct daemon *)a)->depth - (int)((const struct daemon *)b)->depth;
}

bool daemon_list_scan(struct daemon_list *list, const char *root)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };
	u64 start = times_now(CLOCK_THREAD_CPUTIME_ID);
	DIR *proc;

	if (times_now(CLOCK_MONOTONIC) < list->next_scan)
		return false;
	daemon_list_deinit(list);
	buf_printf(&text, "%s/proc", root);
	proc = opendir(buf_str(&text));
	if (!proc)
		return false;
	for (s32 pid; (pid = proc_next_id(proc));)
		consider(list, dirfd(proc), pid, &text);
	closedir(proc);
	vec_sort(&list->all, by_depth);
	list->next_scan = times_now(CLOCK_MONOTONIC) +
			  (times_now(CLOCK_THREAD_CPUTIME_ID) - start) * SCAN_REST;
	return true;
}

bool monitor_find_root(const char *root, const char *runtime, s32 pid, char path[PATH_MAX])
{
	AUTO_CLOSE int process = -1;

	snprintf(path, PATH_MAX, "%s/proc/%d", root, pid);
	process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return process >= 0 &&
	       find_open_file(process, strcmp(runtime, "lxc") ? match_nspawn : match_lxc, path);
}
