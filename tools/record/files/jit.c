// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/files/jit.h"

#include <string.h>
#include <sys/socket.h>

#include "record/files/jit_work.h"

#define KEEPERS_MAX 64
#define KEPT_HOLDS_MAX (NSD_HOLDS_MAX / 8)

struct jit {
	struct job job; /* its arguments say how far we read */
	struct record_context *context;
	struct file_origin origin; /* for the next reading */
	u64 hold; /* or 0 */
	struct child keeper; /* or none */
	struct file_ref ref;
	struct nsd_file file; /* as it was last written */
	bool touched;
	bool ever_touched;
	bool reading;
	bool finishing;
	bool given_up;
	bool told;
	char path[];
};

static bool is_dump(const struct jit *jit)
{
	return jit->file.kind == NSD_FILE_JITDUMP;
}

static void jit_free(struct jit *jit)
{
	struct record_context *context = jit->context;

	hold_release(context->hold, jit->hold, is_dump(jit));
	context->kept_holds -= !!jit->hold;
	context->keepers -= !!jit->keeper.pid;
	child_stop(&jit->keeper, 0);
	free(jit);
}

static void advance_map(struct jit *jit, struct job_result *result)
{
	if (!result->miss) {
		jit->job.args.version = result->version;
		jit->job.args.hash = result->hash;
		jit->file.mtime = result->version.mtime;
	}
	/* A map that is removed with its container has served. */
	if (result->miss == NSD_MISS_GONE && jit->file.data_size)
		job_miss(result, NSD_MISS_NONE, "");
}

static void advance_dump(struct jit *jit, const struct job_result *result)
{
	/* Not if the data was lost on its way here. */
	if (result->progress.reduced == jit->file.data_size + result->size)
		jit->job.args.progress = result->progress;
	if (!result->miss)
		jit->file.mtime = result->version.mtime;
	jit->given_up = result->miss == NSD_MISS_TOO_LARGE ||
			(result->miss == NSD_MISS_TIMEOUT && !result->stalled);
}

static void read_more(struct jit *jit);

static void read_done(struct job *job, struct job_result *result)
{
	struct jit *jit = container_of(job, struct jit, job);

	if (is_dump(jit))
		advance_dump(jit, result);
	else
		advance_map(jit, result);
	if (!jit->told || jit->file.miss != result->miss || result->size)
		recording_add_file(jit->context->recording, jit->file, jit->path, result);
	jit->file.data_size += result->size;
	jit->file.miss = result->miss;
	jit->told = true;
	jit->reading = false;
	if (jit->finishing)
		read_more(jit);
}

static struct jit *create(struct record_context *context, enum nsd_file_kind kind, const char *path,
			  struct job_args args)
{
	struct jit *jit = calloc(1, sizeof(*jit) + strlen(path) + 1);

	if (!check_memory(context, jit))
		return NULL;
	jit->context = context;
	jit->file.kind = kind;
	jit->job = (struct job){
		.work = is_dump(jit) ? jit_read_dump : jit_read_map,
		.done = read_done,
		.args = args,
		.path = strcpy(jit->path, path),
	};
	return jit;
}

struct jit *jit_create_map(struct record_context *context, s32 vpid, s64 started)
{
	char path[32] = "";

	if (vpid)
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", vpid);
	return create(context, NSD_FILE_JIT_MAP, path, (struct job_args){ .time = started });
}

struct jit *jit_create_dump(struct record_context *context, const struct mapping *mapping)
{
	return create(context, NSD_FILE_JITDUMP, mapping->path,
		      (struct job_args){ .start = mapping->place.start,
					 .length = mapping->place.length,
					 .device = mapping->device,
					 .inode = mapping->inode });
}

u64 jit_dump_address(const struct jit *jit)
{
	return jit->job.args.start;
}

u64 jit_file_id(struct jit *jit)
{
	struct recording *recording = jit->context->recording;

	if (!recording_refer(recording, &jit->ref))
		return jit->ref.id;
	jit->file = (struct nsd_file){ .file_id = jit->ref.id, .kind = jit->file.kind };
	jit->job.args.version = (struct file_version){ 0 };
	jit->job.args.progress = (struct jitdump_progress){ 0 };
	jit->told = jit->given_up = false;
	if (!*jit->path)
		recording_add_file(recording, jit->file, "",
				   &(struct job_result){ .miss = NSD_MISS_GONE,
							 .detail = "its process ended too soon" });
	return jit->ref.id;
}

void jit_hold(struct jit *jit, u64 hold, bool is_brief)
{
	struct record_context *context = jit->context;

	if (!hold || jit->hold || !hold_has_references(context->hold) ||
	    (!is_brief && context->kept_holds >= KEPT_HOLDS_MAX))
		return hold_release(context->hold, hold, is_dump(jit));
	jit->hold = hold;
	context->kept_holds++;
}

bool jit_is_held(const struct jit *jit)
{
	return jit->hold;
}

/* At its exit the module holds a process's /tmp, but its jitdump only if that is still mapped. */
static bool needs_keeper(const struct jit *jit, const struct file_origin *origin)
{
	return !origin->root && *jit->path &&
	       (is_dump(jit) ? !jit->hold : !hold_has_references(jit->context->hold));
}

void jit_touch(struct jit *jit, struct file_origin origin)
{
	struct record_context *context = jit->context;

	if (!jit->ever_touched && needs_keeper(jit, &origin) && context->keepers < KEEPERS_MAX) {
		jit->job.args.origin = origin;
		error_free(child_start(
			&jit->keeper,
			&(struct child_options){ .name = "nsdump-keeper",
						 .socket_type = SOCK_STREAM,
						 .run = is_dump(jit) ? jit_keep_dump : jit_keep_tmp,
						 .data = &jit->job }));
		context->keepers += !!jit->keeper.pid;
		jit->job.args.flags = (u32)jit->keeper.pid;
	}
	jit->touched = jit->ever_touched = true;
}

static void read_more(struct jit *jit)
{
	if (jit->reading)
		return;
	if (jit->touched && *jit->path && !jit->given_up && !jit->context->pool.closed) {
		jit->touched = false;
		jit->reading = true;
		jit->job.args.origin = jit->origin;
		jit->job.args.origin.hold = jit->hold;
		jit->job.group = is_dump(jit) ? jit->job.args.device : jit->origin.mnt_ns;
		pool_submit(&jit->context->pool, &jit->job);
	} else if (jit->finishing) {
		jit_free(jit);
	}
}

void jit_poll(struct jit *jit, struct file_origin origin)
{
	if (jit->context->save_all)
		jit_touch(jit, origin);
	hold_renew(jit->context->hold, jit->hold);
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
