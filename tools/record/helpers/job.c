// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/helpers/job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/consume.h"
#include "base/hash.h"
#include "base/output.h"
#include "base/times.h"
#include "base/open.h"

struct blob *blob_map(int fd, size_t size)
{
	struct blob *blob = malloc(sizeof(*blob));
	char *data =
		blob ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0) : MAP_FAILED;

	if (data == MAP_FAILED) {
		free(blob);
		return NULL;
	}
	*blob = (struct blob){ .users = 1, .size = size, .data = data };
	return blob;
}

struct blob *blob_get(struct blob *blob)
{
	if (blob)
		blob->users++;
	return blob;
}

void blob_put(struct blob *blob)
{
	if (!blob || --blob->users)
		return;
	munmap(blob->data, blob->size);
	free(blob);
}

void job_miss(struct job_result *result, enum nsd_miss miss, const char *detail)
{
	result->miss = miss;
	snprintf(result->detail, sizeof(result->detail), "%s", detail);
}

void job_miss_errno(struct job_result *result)
{
	switch (errno) {
	case ENOENT:
	case ENOTDIR:
	case ESRCH:
	case ESTALE:
		return job_miss(result, NSD_MISS_GONE, "");
	case EACCES:
	case EPERM:
		return job_miss(result, NSD_MISS_DENIED, "");
	case EMEDIUMTYPE:
	case ELOOP:
		return job_miss(result, NSD_MISS_NOT_REGULAR, "");
	case EFBIG:
		return job_miss(result, NSD_MISS_TOO_LARGE, "");
	default:
		return job_miss(result, NSD_MISS_FAILED, strerror(errno));
	}
}

void job_give(struct job_result *result, const void *data, size_t size)
{
	if (!size)
		return;
	result->fd = open_in_memory(data, size);
	if (result->fd < 0)
		return job_miss_errno(result);
	result->size = size;
	result->hash = hash_bytes(data, size, 0);
}

void job_give_buf(struct job_result *result, struct buf *buf)
{
	struct error *err = NULL;

	if (!buf->len)
		return;
	result->fd = open_in_memory(NULL, 0);
	if (result->fd < 0)
		return job_miss_errno(result);
	result->size = buf->len;
	result->hash = hash_bytes(buf->data, buf->len, 0);
	for (struct slice piece = { 0 }; buf_consume(buf, &piece);)
		err = err ?: write_all(result->fd, "memory", piece.at, piece.len);
	if (err) {
		job_miss(result, NSD_MISS_FAILED, err->message);
		close_fd(&result->fd);
		result->size = 0;
	}
	error_free(err);
}

static s64 nanoseconds(struct statx_timestamp time)
{
	return (s64)((u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec);
}

bool version_read(int fd, bool fresh, struct file_version *version)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH | (fresh ? 0 : AT_STATX_DONT_SYNC), STATX_BASIC_STATS, &st))
		return false;
	*version = (struct file_version){
		.device = makedev(st.stx_dev_major, st.stx_dev_minor),
		.inode = st.stx_ino,
		.size = st.stx_size,
		.mtime = nanoseconds(st.stx_mtime),
		.ctime = nanoseconds(st.stx_ctime),
		.nlink = st.stx_nlink,
	};
	return true;
}

/* A time in the future is another machine's, and says nothing. */
static bool is_since(s64 moment, s64 time)
{
	return moment > time && moment <= (s64)times_now(CLOCK_REALTIME);
}

bool version_changed_since(const struct file_version *version, s64 time)
{
	/* Deleting a file moves its ctime. */
	return time && is_since(version->nlink ? version->ctime : version->mtime, time);
}
