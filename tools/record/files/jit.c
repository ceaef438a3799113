// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/jit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/hash.h"
#include "symbols/jit_map.h"
#include "base/open.h"

#define MAP_LIMIT ((u64)256 << 20)
#define TAIL_SIZE 256
#define KEPT_TMP 16
#define KEEPERS_MAX 64
/* File times come from a clock that lags. */
#define STALE_MARGIN ((s64)(250 * NSEC_PER_MSEC))

struct jit {
	struct job
		job; /* the version's size and the hash say how far we read; flags is the keeper */
	struct record_context *context;
	struct file_origin origin; /* for the next reading */
	struct child keeper; /* or none */
	struct file_ref ref;
	struct nsd_file file; /* as it was last written */
	bool touched;
	bool ever_touched;
	bool reading;
	bool finishing;
	bool told;
	char path[32];
};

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

/* Without the module, this keeps a container's /tmp within reach for the last reading. */
static void keep_tmp(void *data)
{
	AUTO_CLOSE int root = origin_open_proc(data, "root", O_PATH);
	char byte;

	dup2(open_in_root(root, "/tmp", 0), KEPT_TMP);
	close_fd(&root);
	(void)!read(CHILD_SOCKET, &byte, 1);
}

static int open_map(const struct job_args *args, const char *path)
{
	int fd = origin_open(&args->origin, &args->held, NULL, path, O_NOFOLLOW);
	char kept[64];

	if (fd >= 0 || !args->flags)
		return fd;
	snprintf(kept, sizeof(kept), "/proc/%u/fd/%d%s", args->flags, KEPT_TMP, strrchr(path, '/'));
	return open(kept, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* A link is not followed: where /tmp is the host's, it could lead root to any file. */
static void read_map(const struct job_args *args, const char *path, struct job_result *result)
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

static void jit_free(struct jit *jit)
{
	hold_release(jit->context->hold, jit->origin.hold, false);
	jit->context->keepers -= !!jit->keeper.pid;
	child_stop(&jit->keeper, 0);
	free(jit);
}

static void read_more(struct jit *jit);

static void read_done(struct job *job, struct job_result *result)
{
	struct jit *jit = container_of(job, struct jit, job);

	if (!result->miss) {
		job->args.version = result->version;
		job->args.hash = result->hash;
		jit->file.mtime = result->version.mtime;
	}
	/* A map that is removed with its container has served. */
	if (result->miss == NSD_MISS_GONE && jit->file.data_size)
		job_miss(result, NSD_MISS_NONE, "");
	if (!jit->told || jit->file.miss != result->miss || result->size)
		recording_add_file(jit->context->recording, jit->file, jit->path, result);
	jit->file.data_size += result->size;
	jit->file.miss = result->miss;
	jit->told = true;
	jit->reading = false;
	if (jit->finishing)
		read_more(jit);
}

struct jit *jit_create(struct record_context *context, s32 vpid, s64 started)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!check_memory(context, jit))
		return NULL;
	jit->context = context;
	if (vpid)
		snprintf(jit->path, sizeof(jit->path), "/tmp/perf-%d.map", vpid);
	jit->job = (struct job){
		.work = read_map,
		.done = read_done,
		.args.time = started,
		.path = jit->path,
	};
	return jit;
}

u64 jit_file_id(struct jit *jit)
{
	struct recording *recording = jit->context->recording;

	if (!recording_refer(recording, &jit->ref))
		return jit->ref.id;
	jit->file = (struct nsd_file){ .file_id = jit->ref.id, .kind = NSD_FILE_JIT_MAP };
	jit->job.args.version = (struct file_version){ 0 };
	jit->told = false;
	if (!*jit->path)
		recording_add_file(recording, jit->file, "",
				   &(struct job_result){ .miss = NSD_MISS_GONE,
							 .detail = "its process ended too soon" });
	return jit->ref.id;
}

void jit_touch(struct jit *jit, struct file_origin origin)
{
	struct record_context *context = jit->context;

	if (!jit->ever_touched && !context->hold && !origin.root && *jit->path &&
	    context->keepers < KEEPERS_MAX) {
		error_free(child_start(&jit->keeper,
				       &(struct child_options){ .name = "nsdump-keeper",
								.socket_type = SOCK_STREAM,
								.run = keep_tmp,
								.data = &origin }));
		context->keepers += !!jit->keeper.pid;
		jit->job.args.flags = (u32)jit->keeper.pid;
	}
	jit->touched = jit->ever_touched = true;
}

static void read_more(struct jit *jit)
{
	if (jit->reading)
		return;
	if (jit->touched && *jit->path && !jit->context->pool.closed) {
		jit->touched = false;
		jit->reading = true;
		jit->job.args.origin = jit->origin;
		jit->job.group = jit->origin.mnt_ns;
		pool_submit(&jit->context->pool, &jit->job);
	} else if (jit->finishing) {
		jit_free(jit);
	}
}

void jit_poll(struct jit *jit, struct file_origin origin)
{
	if (jit->context->save_all)
		jit_touch(jit, origin);
	jit->origin = origin;
	read_more(jit);
}

void jit_finish(struct jit *jit, struct file_origin origin)
{
	jit->finishing = true;
	jit->touched = jit->ever_touched || jit->context->save_all;
	jit->origin = origin;
	read_more(jit);
}
