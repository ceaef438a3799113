// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

#include <linux/nsfs.h>

#include "record/maps_file.h"
#include "symbols/extract.h"
#include "symbols/open.h"

#define DELETED " (deleted)"
#define OWNER_COPY_LIMIT ((u64)1 << 30)

static struct extractor *extractor;

/* The entry of our own maps that starts at @address. Its path is not valid. */
static bool find_own_mapping(unsigned long address, struct maps_entry *entry)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	for (char *at = maps_read(getpid(), &text); at && maps_next(&at, entry);)
		if (entry->start == address)
			return true;
	return false;
}

/* On an overlay or btrfs, stat() and a mapping give different numbers for the same file. */
static bool maps_as(int path_fd, const struct stamp *wanted)
{
	AUTO_CLOSE int fd = open_regular_again(path_fd);
	void *map = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct maps_entry entry;
	bool same;

	if (map == MAP_FAILED)
		return false;
	same = find_own_mapping((unsigned long)map, &entry) && entry.device == wanted->device &&
	       entry.inode == wanted->inode;
	munmap(map, 1);
	return same;
}

void copy_find(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = open_in_root(args->root_fd, path, 0);
	struct stamp *stamp = &result->stamp;

	if (fd < 0 || !stamp_read(fd, true, stamp))
		return job_miss_errno(result);
	if ((stamp->device != args->stamp.device || stamp->inode != args->stamp.inode) &&
	    !maps_as(fd, &args->stamp))
		return job_miss(result, NSD_MISS_CHANGED, "another file is at its path");
	if (stamp_changed_since(stamp, args->time))
		return job_miss(result, NSD_MISS_CHANGED, "");
	result->fd = fd;
	fd = -1;
}

static size_t name_len(const char *name)
{
	size_t len = strlen(name), suffix = strlen(DELETED);

	return len > suffix && !strcmp(name + len - suffix, DELETED) ? len - suffix : len;
}

static bool was_renamed(int fd, const char *path)
{
	const char *before = strrchr(path, '/'), *after;
	char link[32], now[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	after = readlink(link, now, sizeof(now) - 1) > 0 ? strrchr(now, '/') : NULL;
	return before && after &&
	       (name_len(before) != name_len(after) || strncmp(before, after, name_len(after)));
}

/* A writer can put the mtime back, but not the ctime. That also moves with a link or a name. */
static bool is_unchanged(int fd, const struct stamp *then, const char *path)
{
	struct stamp now;

	return stamp_read(fd, true, &now) && now.size == then->size && now.mtime == then->mtime &&
	       (now.ctime == then->ctime || now.nlink != then->nlink || was_renamed(fd, path));
}

static void extract(const struct extract_job *job, struct job_result *result)
{
	struct error *err = extractor ? NULL : extractor_create(0, &extractor);
	struct extract_result extracted = { 0 };

	if (!err)
		err = extractor_run(extractor, job, &extracted);
	job_miss(result, err ? NSD_MISS_FAILED : extracted.miss,
		 err ? err->message : extracted.detail);
	result->build_id = extracted.build_id;
	if (!result->miss)
		job_give(result, extracted.blob.data, extracted.blob.len);
	buf_deinit(&extracted.blob);
	error_free(err);
}

/* Runs in a process of its own, since there is no way back. Gives an enum nsd_miss. */
static enum nsd_miss copy_as_owner(const struct job_args *args, const char *path, int to)
{
	int owner = ioctl(args->ns_fd, NS_GET_USERNS), from;

	prctl(PR_SET_DUMPABLE, 0);
	if (owner < 0 || setgroups(0, NULL) || setns(owner, CLONE_NEWUSER) || setresgid(0, 0, 0) ||
	    setresuid(0, 0, 0) || prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) ||
	    (from = open_regular_again(args->fd)) < 0)
		return NSD_MISS_DENIED;
	if (args->stamp.size > OWNER_COPY_LIMIT)
		return NSD_MISS_TOO_LARGE;
	for (ssize_t left = (ssize_t)args->stamp.size, sent; left; left -= sent) {
		sent = sendfile(to, from, NULL, (size_t)left);
		if (sent <= 0)
			return sent ? NSD_MISS_FAILED : NSD_MISS_CHANGED;
	}
	return is_unchanged(from, &args->stamp, path) ? NSD_MISS_NONE : NSD_MISS_CHANGED;
}

/* A rootless container's FUSE mount, such as fuse-overlayfs, refuses even root from outside. */
static void extract_as_owner(const struct job_args *args, const char *path,
			     struct job_result *result)
{
	AUTO_CLOSE int copy = memfd_create("copy", MFD_CLOEXEC);
	pid_t child = copy < 0 ? -1 : fork();
	int status;

	if (!child)
		_exit((int)copy_as_owner(args, path, copy));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return job_miss_errno(result);
	if (status)
		return job_miss(result, WIFEXITED(status) ? WEXITSTATUS(status) : NSD_MISS_FAILED,
				"");
	extract(&(struct extract_job){ copy, -1, path, args->flags }, result);
}

void copy_symbols(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = open_regular_again(args->fd);

	if (fd < 0 && errno == EACCES && args->ns_fd >= 0)
		return extract_as_owner(args, path, result);
	if (fd < 0)
		return job_miss_errno(result);
	extract(&(struct extract_job){ fd, args->root_fd, path, args->flags }, result);
	if (is_unchanged(fd, &args->stamp, path))
		return;
	/* Even the build id is the newer file's. */
	close_fd(&result->fd);
	*result = (struct job_result){ .miss = NSD_MISS_CHANGED, .fd = -1 };
}

void copy_vdso(const struct job_args *args, const char *path, struct job_result *result)
{
	unsigned long start = getauxval(AT_SYSINFO_EHDR);
	struct maps_entry entry;
	AUTO_CLOSE int fd = -1;

	if (!find_own_mapping(start, &entry))
		return job_miss(result, NSD_MISS_GONE, "");
	fd = open_in_memory((const void *)start, entry.length);
	if (fd < 0)
		return job_miss_errno(result);
	extract(&(struct extract_job){ fd, args->root_fd, path, args->flags }, result);
}

void copy_retire(void)
{
	if (extractor)
		extractor_destroy(extractor);
	extractor = NULL;
}
