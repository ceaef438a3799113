// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/jit.h"

#include <fcntl.h>
#include <string.h>

#include "base/hash.h"
#include "symbols/jit_map.h"
#include "symbols/open.h"

#define MAP_LIMIT ((u64)256 << 20)
#define TAIL_SIZE 256
/* File times come from a clock that lags. */
#define STALE_MARGIN ((s64)(250 * NSEC_PER_MSEC))

struct jit {
	struct job job; /* in its args, the stamp's size and the hash say how far we have read */
	struct store *store;
	struct root *root;
	struct nsd_file file;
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
	size_t size = result->stamp.size - from;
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
	result->stamp.size = from + size;
	result->hash = hash_tail(fd, from + size);
}

/* A link is not followed: where /tmp is the host's, it could lead root to any file. */
static void read_map(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int handle = open_in_root(args->root_fd, path, O_NOFOLLOW);
	AUTO_CLOSE int fd = handle < 0 ? -1 : open_regular_again(handle);
	const struct stamp *now = &result->stamp;
	bool appended;

	if (fd < 0 || !stamp_read(fd, true, &result->stamp))
		return job_miss_errno(result);
	if (now->size > MAP_LIMIT)
		return job_miss(result, NSD_MISS_TOO_LARGE, "");
	if (now->mtime < args->time - STALE_MARGIN)
		return job_miss(result, NSD_MISS_GONE, "the map there is older than the process");
	appended = now->inode == args->stamp.inode && hash_tail(fd, args->stamp.size) == args->hash;
	/* That a new snapshot has the same lines as the last is worth knowing. */
	appended &= now->mtime == args->stamp.mtime || !is_snapshot(fd);
	give_lines(fd, appended ? args->stamp.size : 0, result);
}

static void jit_free(struct jit *jit)
{
	root_assign(&jit->root, NULL);
	free(jit);
}

static void read_done(struct job *job, struct job_result *result)
{
	struct jit *jit = container_of(job, struct jit, job);
	u64 size = jit->file.data_size;

	store_put_data(jit->store, &jit->file, result);
	if (!result->miss) {
		job->args.stamp = result->stamp;
		job->args.hash = result->hash;
		jit->file.mtime = result->stamp.mtime;
	}
	/* A map that is removed with its container has served. */
	if (result->miss == NSD_MISS_GONE && size)
		job_miss(result, NSD_MISS_NONE, "");
	if (!jit->told || jit->file.miss != result->miss || jit->file.data_size != size)
		store_put_file(jit->store, jit->file, jit->path, result);
	jit->file.miss = result->miss;
	jit->told = true;
	jit->reading = false;
	/* Part of its data may be missing, so more would have a gap. */
	if (result->miss && jit->file.data_size != size)
		root_assign(&jit->root, NULL);
	if (jit->finishing)
		jit_poll(jit);
}

struct jit *jit_create(struct store *store, struct root *root, s32 vpid, s64 started)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!jit) {
		sink_fail(&store->sink, error_oom());
		return NULL;
	}
	jit->store = store;
	jit->file.file_id = sink_new_file_id(&store->sink);
	jit->file.kind = NSD_FILE_JIT_MAP;
	if (!root || !vpid) {
		store_put_file(store, jit->file, "",
			       &(struct job_result){ NSD_MISS_GONE, "its process ended too soon" });
		return jit;
	}
	snprintf(jit->path, sizeof(jit->path), "/tmp/perf-%d.map", vpid);
	root_assign(&jit->root, root);
	jit->job = (struct job){
		.work = read_map,
		.done = read_done,
		.args = { .fd = -1, .root_fd = root->fd, .time = started },
		.path = jit->path,
		.group = root->key,
	};
	return jit;
}

u64 jit_file_id(const struct jit *jit)
{
	return jit->file.file_id;
}

void jit_touch(struct jit *jit)
{
	jit->touched = jit->ever_touched = true;
}

void jit_poll(struct jit *jit)
{
	if (jit->reading)
		return;
	if (jit->store->everything && !jit->finishing)
		jit_touch(jit);
	if (jit->touched && jit->root && !jit->store->pool.closed) {
		jit->touched = false;
		jit->reading = true;
		pool_submit(&jit->store->pool, &jit->job);
	} else if (jit->finishing) {
		jit_free(jit);
	}
}

void jit_finish(struct jit *jit)
{
	jit->finishing = true;
	jit->touched = jit->ever_touched || jit->store->everything;
	jit_poll(jit);
}
