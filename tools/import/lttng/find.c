// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/lttng.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* As deep as HOST/SESSION/archives/CHUNK/ust/uid/0/64-bit. */
#define DEPTH_MAX 8
#define ENTRIES_MAX 100000

/* The environment comes within the first packet of the metadata. */
#define HEAD_SIZE 8192

static bool holds(const char *head, size_t size, const char *text)
{
	return memmem(head, size, text, strlen(text));
}

/* Whether the folder is a trace. */
static bool take_trace(struct trace_list *list, const char *path, int dirfd)
{
	char head[HEAD_SIZE];
	AUTO_CLOSE int fd = -1;
	struct stat st;
	char *copy;
	size_t size;

	if (fstatat(dirfd, "metadata", &st, 0) || !S_ISREG(st.st_mode))
		return false;
	fd = openat(dirfd, "metadata", O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? 0 : (size_t)max(read(fd, head, sizeof(head)), (ssize_t)0);
	if (holds(head, size, "\"lttng-ust\"")) {
		list->nr_userspace++;
		return true;
	}
	list->has_ctf2 |= holds(head, size, "\"preamble\"");
	copy = strdup(path);
	if (!copy || !vec_push(&list->paths, copy)) {
		free(copy);
		list->failed = true;
	}
	return true;
}

static void search(struct trace_list *list, const char *path, unsigned int depth, size_t *budget)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;

	if (!dir)
		return;
	if (take_trace(list, path, dirfd(dir)))
		depth = DEPTH_MAX;
	while (depth < DEPTH_MAX && *budget && (entry = readdir(dir))) {
		char *child;

		--*budget;
		if (entry->d_name[0] == '.' ||
		    (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
			continue;
		if (asprintf(&child, "%s/%s", path, entry->d_name) < 0) {
			list->failed = true;
			break;
		}
		search(list, child, depth + 1, budget);
		free(child);
	}
	closedir(dir);
}

void trace_list_find(struct trace_list *list, const char *path)
{
	size_t budget = ENTRIES_MAX;

	search(list, path, 0, &budget);
}

void trace_list_deinit(struct trace_list *list)
{
	vec_for_each(path, &list->paths)
		free(*path);
	vec_deinit(&list->paths);
}
