// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/jit.h"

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
	struct job job; /* the stamp's size and the hash say how far we read; flags is the keeper */
	struct store *store;
	struct origin origin; /* for the next reading */
	struct child keeper; /* or none */
	struct nsd_file file;
	bool broken; /* its map is not to be read */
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
	hold_release(jit->store->hold, jit->origin.hold, false);
	jit->store->keepers -= !!jit->keeper.pid;
	child_stop(&jit->keeper, 0);
	free(jit);
}

static void read_more(struct jit *jit);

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
		jit->broken = true;
	if (jit->finishing)
		read_more(jit);
}

struct jit *jit_create(struct store *store, s32 vpid, s64 started)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!jit) {
		sink_fail(&store->sink, error_oom());
		return NULL;
	}
	jit->store = store;
	jit->file.file_id = sink_new_file_id(&store->sink);
	jit->file.kind = NSD_FILE_JIT_MAP;
	jit->broken = !vpid;
	if (!vpid) {
		store_put_file(store, jit->file, "",
			       &(struct job_result){ .miss = NSD_MISS_GONE,
						     .detail = "its process ended too soon" });
		return jit;
	}
	snprintf(jit->path, sizeof(jit->path), "/tmp/perf-%d.map", vpid);
	jit->job = (struct job){
		.work = read_map,
		.done = read_done,
		.args.time = started,
		.path = jit->path,
	};
	return jit;
}

u64 jit_file_id(const struct jit *jit)
{
	return jit->file.file_id;
}

void jit_touch(struct jit *jit, struct origin origin)
{
	struct store *store = jit->store;

	if (!jit->ever_touched && !store->hold && !origin.root && !jit->broken &&
	    store->keepers < KEEPERS_MAX) {
		error_free(child_start(&jit->keeper,
				       &(struct child_options){ .name = "nsdump-keeper",
								.socket_type = SOCK_STREAM,
								.run = keep_tmp,
								.data = &origin }));
		store->keepers += !!jit->keeper.pid;
		jit->job.args.flags = (u32)jit->keeper.pid;
	}
	jit->touched = jit->ever_touched = true;
}

static void read_more(struct jit *jit)
{
	if (jit->reading)
		return;
	if (jit->touched && !jit->broken && !jit->store->pool.closed) {
		jit->touched = false;
		jit->reading = true;
		jit->job.args.origin = jit->origin;
		jit->job.group = jit->origin.mnt_ns;
		pool_submit(&jit->store->pool, &jit->job);
	} else if (jit->finishing) {
		jit_free(jit);
	}
}

void jit_poll(struct jit *jit, struct origin origin)
{
	if (jit->store->everything)
		jit_touch(jit, origin);
	jit->origin = origin;
	read_more(jit);
}

void jit_finish(struct jit *jit, struct origin origin)
{
	jit->finishing = true;
	jit->touched = jit->ever_touched || jit->store->everything;
	jit->origin = origin;
	read_more(jit);
}
