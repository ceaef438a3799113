// SPDX-License-Identifier: GPL-2.0-or-later
/* The search for a process's JIT map. */
#include "base/input.h"
#include "symbols/finder_internal.h"
#include "base/open.h"

#define MAKE_ONE                                                                            \
	"have the runtime write /tmp/perf-PID.map: node --perf-basic-prof, python -X perf " \
	"(from 3.12), DOTNET_PerfMapEnabled=1, or record to the end of " JAVA_FOR_A_MAP
/* A map may be written when the process ends, which can be some time after the stream does. */
#define END_SLACK (2 * NSEC_PER_SEC)
/* Without a wall clock, times are late by as long as perf took to finish its file. */
#define START_SLACK (60 * NSEC_PER_SEC)

static struct error *parse(struct found_file *found, const struct buf *text, const char *origin)
{
	if (found->jit)
		jit_map_deinit(found->jit);
	free(found->jit);
	found->jit = calloc(1, sizeof(*found->jit));
	found->jit_size = text->len;
	found->origin = origin;
	found->miss = (struct miss){ .kind = MISS_NONE };
	if (!found->jit)
		return error_oom();
	return jit_map_parse(found->jit, text->data, min(text->len, (size_t)JIT_MAP_MAX_SIZE));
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

static struct error *open_left_map(struct finder *finder, const struct file_owner *owner,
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
	struct error *err = open_left_map(finder, owner, path, found, &fd);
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
	return parse(found, &text, found->origin);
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
		return parse(found, &stored->data, "capture");
	if (!is_new)
		return NULL;
	found->miss = (struct miss){ .kind = MISS_NO_JIT_MAP,
				     .reason = "no JIT map was found for this code",
				     .cure = MAKE_ONE };
	/* What the recorder refused to read is not read now either. */
	if (stored && stored->miss > NSD_MISS_GONE) {
		found->miss.reason =
			finder_text(finder, "its JIT map was not saved: %s",
				    finder_stored_miss(finder, owner->model, stored).reason);
		if (stored->miss != NSD_MISS_UNFINISHED && stored->miss != NSD_MISS_DENIED)
			return NULL;
	}
	err = finder->options->verified_only ? NULL : find_left_map(finder, owner, found);
	if (!found->jit)
		found->origin = "";
	return err;
}
