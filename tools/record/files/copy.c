// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/copy.h"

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

#include "base/child.h"
#include "base/proc_file.h"
#include "record/files/maps_file.h"
#include "elf/extract.h"
#include "base/open.h"
#include "stacks/runtime.h"

#define OWNER_COPY_LIMIT ((u64)1 << 30)

static struct extractor *extractor;

/* On an overlay or btrfs, stat() and a mapping give different numbers for the same file. */
static bool maps_as(int path_fd, const struct job_args *wanted)
{
	AUTO_CLOSE int fd = open_regular_again(path_fd);
	void *map = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct mapping entry;
	bool same;

	if (map == MAP_FAILED)
		return false;
	same = maps_find_own((unsigned long)map, &entry) && entry.device == wanted->device &&
	       entry.inode == wanted->inode;
	munmap(map, 1);
	return same;
}

/* The link's path is seen from our root, and the mapping's from the process's. */
static bool has_path(int fd, const char *path)
{
	char now[PATH_MAX];
	const char *end;

	path_of_fd(fd, now);
	end = strstr(now, path);
	return end && (!end[strlen(path)] || !strcmp(end + strlen(path), DELETED));
}

/* What is checked afterwards, by a version or a time, is left to the caller. */
static bool is_mapped_file(int fd, const struct job_args *args, const char *path_at_address)
{
	const struct file_version *then = &args->version;
	struct file_version now;

	if (fd < 0 || !version_read(fd, false, &now))
		return false;
	return (now.device == args->device && now.inode == args->inode) ||
	       (then->ctime && now.ctime == then->ctime && now.inode == then->inode) ||
	       (path_at_address && has_path(fd, path_at_address)) || maps_as(fd, args);
}

/* A guess, where the process's root is not known: whatever is found this way is checked. */
static int open_by_path(const struct job_args *args, const char *held_path, const char *path)
{
	struct file_origin origin = args->origin;

	if (!origin.root && origin.mnt_ns == proc_ns_inum(AT_FDCWD, "/proc/self/ns/mnt"))
		origin.root = "/";
	return origin_open(&origin, &args->held, held_path, path, 0);
}

/* By now the process may have mapped something else there. Only root may use map_files. */
static int reach_through_process(const struct job_args *args, const char *path,
				 struct job_result *result)
{
	struct file_origin process = { .pid = args->origin.pid };
	char name[64];
	int *fd = &result->last_fd;

	snprintf(name, sizeof(name), "map_files/%llx-%llx", args->start,
		 args->start + args->length);
	*fd = origin_open_proc(&process, name, O_PATH);
	if (is_mapped_file(*fd, args, path))
		return *fd;
	close_fd(fd);
	*fd = open_by_path(args, NULL, path);
	if (*fd < 0)
		job_miss_errno(result);
	else if (!is_mapped_file(*fd, args, NULL))
		job_miss(result, NSD_MISS_CHANGED, "another file is at its path");
	else
		return *fd;
	close_fd(fd);
	*fd = origin_open_proc(&process, "exe", O_PATH);
	if (!is_mapped_file(*fd, args, NULL))
		return -1;
	job_miss(result, NSD_MISS_NONE, "");
	return *fd;
}

static bool is_wanted_file(int fd, const void *args)
{
	return is_mapped_file(fd, args, NULL);
}

int copy_reach(const struct job_args *args, const char *path, struct job_result *result)
{
	int fd = args->held.file >= 0 ? args->held.file : reach_through_process(args, path, result);

	if (fd >= 0)
		return fd;
	close_fd(&result->last_fd);
	result->last_fd = held_open_place(&args->held, args->version.device, is_wanted_file, args);
	if (result->last_fd >= 0)
		job_miss(result, NSD_MISS_NONE, "");
	return result->last_fd;
}

void copy_find(const struct job_args *args, const char *path, struct job_result *result)
{
	int fd = copy_reach(args, path, result);

	if (fd >= 0 && !version_read(fd, true, &result->version))
		job_miss_errno(result);
	else if (fd >= 0 && version_changed_since(&result->version, args->time))
		job_miss(result, NSD_MISS_CHANGED, "");
}

static bool was_renamed(int fd, const char *path)
{
	const char *before = strrchr(path, '/'), *after;
	char now[PATH_MAX];

	path_of_fd(fd, now);
	after = strrchr(now, '/');
	return before && after &&
	       (undeleted_len(before) != undeleted_len(after) ||
		strncmp(before, after, undeleted_len(after)));
}

/* A writer can put the mtime back, but not the ctime. That also moves with a link or a name. */
static bool is_unchanged(int fd, const struct file_version *then, const char *path)
{
	struct file_version now;

	return version_read(fd, true, &now) && now.size == then->size && now.mtime == then->mtime &&
	       (now.ctime == then->ctime || now.nlink != then->nlink || was_renamed(fd, path));
}

struct debug_search {
	const struct job_args *args;
	const char *path;
};

static int open_debug_file(void *context, const char *path)
{
	const struct debug_search *search = context;
	AUTO_CLOSE int handle = open_by_path(search->args, search->path, path);

	return handle < 0 ? -1 : open_regular_again(handle);
}

static void extract(int fd, const struct job_args *args, const char *path,
		    struct job_result *result)
{
	struct error *err = extractor ? NULL : extractor_create(0, &extractor);
	struct debug_search search = { .args = args, .path = path };
	struct extract_result extracted = { 0 };
	struct extract_job job = { .fd = fd,
				   .root_fd = -1,
				   .path = path,
				   .flags = args->flags,
				   .open_debug = open_debug_file,
				   .context = &search,
				   .describe = runtime_describe };

	if (!err)
		err = extractor_run(extractor, &job, &extracted);
	job_miss(result, err ? NSD_MISS_FAILED : extracted.miss,
		 err ? err->message : extracted.detail);
	result->build_id = extracted.build_id;
	result->table_size = extracted.table_size;
	if (!result->miss)
		job_give_buf(result, &extracted.blob);
	buf_deinit(&extracted.blob);
	error_free(err);
}

struct owner_copy {
	const struct job_args *args;
	const char *path;
	int handle, to;
};

/* Runs in a process of its own, since there is no way back. Gives an enum nsd_miss. */
static int copy_as_owner(void *data)
{
	const struct owner_copy *copy = data;
	const struct job_args *args = copy->args;
	int owner = args->held.user_ns, from;

	if (owner < 0)
		owner = ioctl(origin_open_proc(&args->origin, "ns/mnt", O_RDONLY), NS_GET_USERNS);
	prctl(PR_SET_DUMPABLE, 0);
	if (owner < 0 || setgroups(0, NULL) || setns(owner, CLONE_NEWUSER) || setresgid(0, 0, 0) ||
	    setresuid(0, 0, 0) || prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) ||
	    (from = open_regular_again(copy->handle)) < 0)
		return NSD_MISS_DENIED;
	if (args->version.size > OWNER_COPY_LIMIT)
		return NSD_MISS_TOO_LARGE;
	for (ssize_t left = (ssize_t)args->version.size, sent; left; left -= sent) {
		sent = sendfile(copy->to, from, NULL, (size_t)left);
		if (sent <= 0)
			return sent ? NSD_MISS_FAILED : NSD_MISS_CHANGED;
	}
	return is_unchanged(from, &args->version, copy->path) ? NSD_MISS_NONE : NSD_MISS_CHANGED;
}

/* A rootless container's FUSE mount, such as fuse-overlayfs, refuses even root from outside. */
static void extract_as_owner(const struct job_args *args, const char *path, int handle,
			     struct job_result *result)
{
	AUTO_CLOSE int copy = memfd_create("copy", MFD_CLOEXEC);
	struct owner_copy job = { .args = args, .path = path, .handle = handle, .to = copy };
	int status = copy < 0 ? -1 : child_call(copy_as_owner, &job);

	if (status < 0)
		return job_miss_errno(result);
	if (status)
		return job_miss(result, WIFEXITED(status) ? WEXITSTATUS(status) : NSD_MISS_FAILED,
				"");
	extract(copy, args, path, result);
}

void copy_symbols(const struct job_args *args, const char *path, struct job_result *result)
{
	int handle = copy_reach(args, path, result);
	AUTO_CLOSE int fd = handle < 0 ? -1 : open_regular_again(handle);

	if (handle < 0)
		return;
	if (fd < 0 && errno == EACCES)
		return extract_as_owner(args, path, handle, result);
	if (fd < 0)
		return job_miss_errno(result);
	extract(fd, args, path, result);
	if (is_unchanged(fd, &args->version, path))
		return;
	/* Even the build id is the newer file's. */
	close_fd(&result->fd);
	*result = (struct job_result){ .miss = NSD_MISS_CHANGED,
				       .fd = -1,
				       .last_fd = result->last_fd };
}

void copy_vdso(const struct job_args *args, const char *path, struct job_result *result)
{
	unsigned long start = getauxval(AT_SYSINFO_EHDR);
	struct mapping entry;
	AUTO_CLOSE int fd = -1;

	if (!maps_find_own(start, &entry))
		return job_miss(result, NSD_MISS_GONE, "");
	fd = open_in_memory((const void *)start, entry.place.length);
	if (fd < 0)
		return job_miss_errno(result);
	extract(fd, args, path, result);
}

void copy_retire(void)
{
	if (extractor)
		extractor_destroy(extractor);
	extractor = NULL;
}
