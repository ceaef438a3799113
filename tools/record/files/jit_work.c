// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/jit_work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/hash.h"
#include "base/open.h"
#include "base/times.h"
#include "record/files/copy.h"
#include "record/files/stdio_buffer.h"
#include "symbols/jit_map.h"

#define MAP_LIMIT ((u64)256 << 20)
#define TAIL_SIZE 256
#define KEPT_FD 16
/* A writer may open its stream a moment after it has mapped the file. */
#define STREAM_SEARCHES 3
#define BUFFER_ATTEMPTS 3
/* File times come from a clock that lags. */
#define STALE_MARGIN ((s64)(250 * NSEC_PER_MSEC))

static u64 hash_tail(int fd, u64 end)
{
	size_t size = min(end, (u64)TAIL_SIZE);
	char tail[TAIL_SIZE];

	return pread(fd, tail, size, (off_t)(end - size)) == (ssize_t)size ?
		       hash_bytes(tail, size, 0) :
		       0;
}

static bool is_snapshot(int fd)
{
	char head[64];
	ssize_t got = pread(fd, head, sizeof(head), 0);

	return got > 0 && jit_map_is_snapshot(head, (size_t)got);
}

/* Only whole lines, so that nothing is left dangling if the file is then written anew. */
static void give_lines(int fd, u64 from, struct job_result *result)
{
	size_t size = result->version.size - from;
	AUTO_FREE char *text = malloc(size + 1);
	ssize_t got = text ? pread(fd, text, size, (off_t)from) : -1;
	const char *last;

	if (got < 0)
		return job_miss_errno(result);
	if (memchr(text, '\0', (size_t)got))
		return job_miss(result, NSD_MISS_MALFORMED, "it is not text");
	last = memrchr(text, '\n', (size_t)got);
	size = last ? (size_t)(last + 1 - text) : 0;
	job_give(result, text, size);
	result->version.size = from + size;
	result->hash = hash_tail(fd, from + size);
}

static void keep(int fd)
{
	char byte;

	dup2(fd, KEPT_FD);
	(void)!read(CHILD_SOCKET, &byte, 1);
}

void jit_keep_tmp(void *data)
{
	const struct job *job = data;
	int root = origin_open_proc(&job->args.origin, "root", O_PATH);
	int tmp = open_in_root(root, "/tmp", 0);

	close_fd(&root);
	keep(tmp);
}

static int open_map(const struct job_args *args, const char *path)
{
	int fd = origin_open(&args->origin, &args->held, NULL, path, O_NOFOLLOW);
	char kept[64];

	if (fd >= 0 || !args->flags)
		return fd;
	snprintf(kept, sizeof(kept), "/proc/%u/fd/%d%s", args->flags, KEPT_FD, strrchr(path, '/'));
	return open(kept, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* A link is not followed: where /tmp is the host's, it could lead root to any file. */
void jit_read_map(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int handle = open_map(args, path);
	AUTO_CLOSE int fd = handle < 0 ? -1 : open_regular_again(handle);
	const struct file_version *now = &result->version;
	bool appended;

	if (fd < 0 || !version_read(fd, true, &result->version))
		return job_miss_errno(result);
	if (now->size > MAP_LIMIT)
		return job_miss(result, NSD_MISS_TOO_LARGE, "");
	if (now->mtime < args->time - STALE_MARGIN)
		return job_miss(result, NSD_MISS_GONE, "the map there is older than the process");
	appended = now->inode == args->version.inode &&
		   hash_tail(fd, args->version.size) == args->hash;
	/* That a new snapshot has the same lines as the last is worth knowing. */
	appended &= now->mtime == args->version.mtime || !is_snapshot(fd);
	give_lines(fd, appended ? args->version.size : 0, result);
}

void jit_keep_dump(void *data)
{
	struct job *job = data;
	struct job_result result = { .fd = -1, .last_fd = -1 };

	held_open(&job->args.held, -1, 0);
	keep(copy_reach(&job->args, job->path, &result));
}

static int open_dump(const struct job_args *args, const char *path, struct job_result *result)
{
	char kept[64];

	snprintf(kept, sizeof(kept), "/proc/%u/fd/%d", args->flags, KEPT_FD);
	result->last_fd = args->flags ? open(kept, O_PATH | O_CLOEXEC) : -1;
	return result->last_fd >= 0 ? result->last_fd : copy_reach(args, path, result);
}

/* False if it cannot be had. The size of the file, @fd, tells of a flush meanwhile. */
static bool read_buffer(const struct file_origin *origin, const char *path, int fd,
			struct jitdump_progress *progress, struct buf *bytes, u64 *file_size)
{
	struct stat before, after;

	if (!progress->stream && progress->searches < STREAM_SEARCHES) {
		progress->stream = stdio_find_stream(origin, path);
		progress->searches++;
	}
	for (int i = 0; progress->stream && i < BUFFER_ATTEMPTS; i++) {
		bytes->len = 0;
		if (fstat(fd, &before) ||
		    !stdio_read_buffer(origin, path, progress->stream, bytes) || fstat(fd, &after))
			break;
		*file_size = (u64)after.st_size;
		if (before.st_size == after.st_size)
			return true;
	}
	return false;
}

void jit_read_dump(const struct job_args *args, const char *path, struct job_result *result)
{
	int handle = open_dump(args, path, result);
	AUTO_CLOSE int fd = handle < 0 ? -1 : open_regular_again(handle);
	CLEANUP(buf_deinit) struct buf reduced = { 0 };
	CLEANUP(buf_deinit) struct buf bytes = { 0 };
	struct jitdump_progress progress = args->progress;
	struct jitdump_buffer buffer = { 0 };
	const char *detail = "";
	enum nsd_miss miss;
	bool has_buffer;

	if (handle < 0)
		return;
	if (fd < 0)
		return job_miss_errno(result);
	result->version.mtime = (s64)times_now(CLOCK_REALTIME);
	has_buffer = read_buffer(&args->origin, path, fd, &progress, &bytes, &buffer.file_size);
	buffer.bytes = (struct slice){ .at = bytes.data, .len = bytes.len };
	buffer.time = (u64)result->version.mtime;
	miss = jitdump_reduce(fd, has_buffer ? &buffer : NULL, &progress, &reduced, &detail);
	job_miss(result, miss, detail);
	job_give(result, reduced.data, reduced.len);
	result->progress = progress;
}
