// SPDX-License-Identifier: GPL-2.0-or-later
/* The search for a process's JIT map or jitdump. */
#include "base/input.h"
#include "symbols/finder_internal.h"
#include "base/open.h"
#include "symbols/jitdump_file.h"

#define MAKE_ONE                                                                      \
	"have the runtime write a jitdump or /tmp/perf-PID.map: node --perf-prof or " \
	"--perf-basic-prof, or DOTNET_PerfMapEnabled=1. Java needs no flag under "    \
	"nsdump record, and nsdump info shows any note on why it was not read"
#define KEEP_THE_JITDUMP \
	"record with nsdump record, or keep the jitdump at its path, here or below --symfs"
/* A map may be written when the process ends, which can be some time after the stream does. */
#define END_SLACK (2 * NSEC_PER_SEC)
/* Without a wall clock, times are late by as long as perf took to finish its file. */
#define START_SLACK (60 * NSEC_PER_SEC)

void found_file_drop_jit(struct found_file *found)
{
	if (found->jit)
		jit_map_deinit(found->jit);
	if (found->jitdump)
		jitdump_deinit(found->jitdump);
	free(found->jit);
	free(found->jitdump);
	found->jit = NULL;
	found->jitdump = NULL;
}

/* Gives the part of @data that is to be parsed. */
static struct slice renew(struct found_file *found, const struct buf *data, const char *origin)
{
	found_file_drop_jit(found);
	found->jit_size = data->len;
	found->origin = origin;
	found->miss = (struct miss){ .kind = MISS_NONE };
	return (struct slice){ .at = data->data, .len = min(data->len, (size_t)JIT_MAP_MAX_SIZE) };
}

static struct error *parse_map(struct found_file *found, const struct buf *data, const char *origin)
{
	struct slice text = renew(found, data, origin);

	found->jit = calloc(1, sizeof(*found->jit));
	return found->jit ? jit_map_parse(found->jit, text.at, text.len) : error_oom();
}

static struct error *parse_dump(struct found_file *found, const struct buf *data,
				const char *origin)
{
	struct slice reduced = renew(found, data, origin);

	found->jitdump = calloc(1, sizeof(*found->jitdump));
	return found->jitdump ? jitdump_parse(found->jitdump, reduced) : error_oom();
}

/* Pids are reused, and nobody removes these files. */
static bool is_from_its_lifetime(const struct finder *finder, const struct file_owner *owner,
				 const struct stat *status)
{
	const struct model *model = owner->model;
	const struct task *leader = owner->state->task->leader;
	s64 written = timespec_ns(status->st_mtim);
	u64 ended = leader->process->ended;

	if (ended != TIME_MAX && written > finder_wall_time(finder, model, ended) + (s64)END_SLACK)
		return false;
	if (model->info.flags & NSD_STREAM_HAS_REALTIME)
		return written + (s64)END_SLACK >=
		       (s64)model_to_clock(model, NSD_CLOCK_REALTIME, leader->start_time);
	return leader->start_time <= model->info.first_time ||
	       written + (s64)START_SLACK >= finder_wall_time(finder, model, leader->start_time);
}

static struct error *open_left(struct finder *finder, const struct file_owner *owner,
			       const char *path, struct found_file *found, int *fd)
{
	const struct mounts *mounts;
	struct stat status;
	struct error *err;

	*fd = finder_open_symfs(finder, path);
	found->origin = finder_text(finder, "%s%s", *fd < 0 ? "" : finder->options->symfs, path);
	if (*fd >= 0 || !finder_same_machine(finder, owner->model))
		return NULL;
	err = finder_mounts(finder, owner, &mounts);
	if (err)
		return err;
	*fd = mounts ? mounts_open(mounts, path) : open_regular(-1, path);
	if (*fd >= 0 && (fstat(*fd, &status) || !is_from_its_lifetime(finder, owner, &status))) {
		found->miss.reason = finder_text(finder, "%s is that of another process", path);
		close_fd(fd);
	}
	found->jit_written = *fd < 0 ? 0 : timespec_ns(status.st_mtim);
	return NULL;
}

static struct error *find_left_map(struct finder *finder, const struct file_owner *owner,
				   struct found_file *found)
{
	const struct task *leader = owner->state->task->leader;
	const char *path =
		finder_text(finder, "/tmp/perf-%d.map", leader->ids[leader->ns->level].vpid);
	CLEANUP(buf_deinit) struct buf text = { 0 };
	AUTO_CLOSE int fd = -1;
	struct error *err = open_left(finder, owner, path, found, &fd);
	struct stat status;
	struct input *in;

	if (err || fd < 0)
		return err;
	if (fstat(fd, &status) || status.st_size > JIT_MAP_MAX_SIZE) {
		found->miss.reason = finder_text(finder, "%s is larger than 1 GiB", path);
		return NULL;
	}
	err = input_from_fd(fd, path, &in) ?: input_read_text(in, JIT_MAP_MAX_SIZE, &text);
	fd = -1;
	if (err) {
		found->miss.reason = finder_text(finder, "%s", err->message);
		error_free(err);
		return NULL;
	}
	found->unverified = true;
	return parse_map(found, &text, found->origin);
}

/* Says why it was not saved, if it was tried. What the recorder refused is not read now either. */
static bool may_read_left(struct finder *finder, const struct file_owner *owner,
			  const struct stored_file *stored, const char *what, struct miss *miss)
{
	if (stored && stored->miss > NSD_MISS_GONE) {
		miss->reason = finder_text(finder, "its %s was not saved: %s", what,
					   finder_stored_miss(finder, owner->model, stored).reason);
		if (stored->miss != NSD_MISS_UNFINISHED && stored->miss != NSD_MISS_DENIED)
			return false;
	}
	return !finder->options->verified_only;
}

struct error *finder_find_jit(struct finder *finder, const struct file_owner *owner, u64 jit_id,
			      const struct found_file **ret)
{
	const struct stored_file *stored =
		jit_id ? stored_files_find(&finder->stored, jit_id) : NULL;
	bool is_saved = stored && stored->data.len, is_new;
	CLEANUP(buf_deinit) struct buf question = { 0 };
	struct found_file *found;
	struct error *err;

	buf_printf(&question, "jit %llu %p", jit_id,
		   is_saved ? NULL : (void *)owner->state->task->leader);
	*ret = found = finder_answer(finder, &question, &is_new);
	if (!found)
		return error_oom();
	/* A saved map can have grown since it was last asked for. */
	if (is_saved && found->jit_size != stored->data.len)
		return parse_map(found, &stored->data, "capture");
	if (!is_new)
		return NULL;
	found->miss = (struct miss){ .kind = MISS_NO_JIT_MAP,
				     .reason = "no JIT map was found for this code",
				     .cure = MAKE_ONE };
	if (!may_read_left(finder, owner, stored, "JIT map", &found->miss))
		return NULL;
	err = find_left_map(finder, owner, found);
	if (!found->jit)
		found->origin = "";
	return err;
}

static struct miss lacks_its_end(struct finder *finder, const char *why, const char *cure)
{
	return (struct miss){
		.kind = MISS_NO_JIT_MAP,
		.reason = finder_text(finder, "its jitdump was not read up to these samples: %s",
				      why),
		.cure = cure ?: "start the program again, with a folder of its own for its jitdump",
	};
}

static struct error *find_left_dump(struct finder *finder, const struct file_owner *owner,
				    const char *path, struct found_file *found)
{
	CLEANUP(buf_deinit) struct buf reduced = { 0 };
	struct jitdump_progress progress = { 0 };
	AUTO_CLOSE int fd = -1;
	struct error *err = open_left(finder, owner, path, found, &fd);
	const char *detail;
	enum nsd_miss miss;

	if (err || fd < 0)
		return err;
	miss = jitdump_reduce(fd, NULL, &progress, &reduced, &detail);
	found->unverified = true;
	err = parse_dump(found, &reduced, found->origin);
	if (miss) {
		found->miss = lacks_its_end(finder, detail, NULL);
		found->jit_written = 0;
	}
	return err;
}

/* It can have grown, or have been lost, since it was last asked for. */
static struct error *update_saved_dump(struct finder *finder, const struct file_owner *owner,
				       const struct stored_file *stored, struct found_file *found)
{
	struct error *err = found->jit_size == stored->data.len ?
				    NULL :
				    parse_dump(found, &stored->data, "capture");
	struct miss why = finder_stored_miss(finder, owner->model, stored);

	found->jit_written = stored->data.len == stored->data_size ? stored->mtime : 0;
	found->miss = (struct miss){ .kind = MISS_NONE };
	if (stored->miss || stored->has_gap || stored->data.len < stored->data_size)
		found->miss = lacks_its_end(finder, why.reason,
					    stored->miss == NSD_MISS_CHANGED ? NULL : why.cure);
	return err;
}

struct error *finder_find_jitdump(struct finder *finder, const struct file_owner *owner, u64 jit_id,
				  const char *path, const struct found_file **ret)
{
	const struct stored_file *stored =
		jit_id ? stored_files_find(&finder->stored, jit_id) : NULL;
	bool is_saved = stored && stored->data.len, is_new;
	CLEANUP(buf_deinit) struct buf question = { 0 };
	struct found_file *found;
	struct error *err;

	buf_printf(&question, "jitdump %llu", jit_id);
	if (!is_saved)
		buf_printf(&question, " %p %s", (void *)owner->state->task->leader, path);
	*ret = found = finder_answer(finder, &question, &is_new);
	if (!found)
		return error_oom();
	if (is_saved || !is_new)
		return is_saved ? update_saved_dump(finder, owner, stored, found) : NULL;
	found->miss = (struct miss){
		.kind = MISS_NO_JIT_MAP,
		.reason = finder_text(finder, "its jitdump, %s, was not found", path),
		.cure = KEEP_THE_JITDUMP,
	};
	if (!may_read_left(finder, owner, stored, "jitdump", &found->miss))
		return NULL;
	err = find_left_dump(finder, owner, path, found);
	if (!found->jitdump)
		found->origin = "";
	return err;
}
