// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/excerpt.h"

#include <string.h>

#include "record/excerpt_spaces.h"

/* What has ended is kept so long, for the samples and the names that come after an exit. */
#define MEMORY (5 * NSEC_PER_SEC)
#define LASTING_MAX (1 << 20)

void excerpt_deinit(struct excerpt *excerpt)
{
	spaces_deinit(excerpt);
	frames_deinit(excerpt);
	watched_cgroups_deinit(&excerpt->cgroups);
	model_destroy(excerpt->model);
	buf_deinit(&excerpt->start);
	buf_deinit(&excerpt->lasting);
	buf_deinit(&excerpt->made);
}

static void put_while_open(void *context, const struct nsd_header *rec)
{
	struct excerpt *excerpt = context;

	excerpt->failed |= !rec;
	if (rec && excerpt->is_open)
		excerpt->put(excerpt, rec);
}

static void put_fixed(struct excerpt *excerpt, enum nsd_record_id id, const void *fixed)
{
	excerpt->made.len = 0;
	put_while_open(excerpt, record_put(&excerpt->made, id, fixed, excerpt->now));
}

void *excerpt_copy(struct excerpt *excerpt, const struct nsd_header *rec)
{
	void *copy;

	excerpt->made.len = 0;
	copy = record_put_copy(&excerpt->made, rec, excerpt->now);
	excerpt->failed |= !copy;
	return copy;
}

/* The notes before the first statedump's end tell what the whole recording lacks. */
static bool is_lasting(const struct excerpt *excerpt, const struct nsd_header *rec)
{
	if (rec->id == NSD_NOTE)
		return !excerpt->model->info.dumps && excerpt->lasting.len < LASTING_MAX;
	return rec->id == NSD_SAMPLE_EVENT ||
	       (rec->id == NSD_FRAME && !record_as(rec, nsd_frame)->language) ||
	       (rec->id == NSD_MAP && record_as(rec, nsd_map)->flags & NSD_MAP_KERNEL);
}

struct error *excerpt_add(struct excerpt *excerpt, const struct nsd_header *rec)
{
	struct error *err = excerpt->model ? NULL : model_create(&excerpt->model);

	if (!err && rec->id != NSD_SAMPLE)
		err = model_apply(excerpt->model, rec);
	if (err)
		return err;
	excerpt->now = max(excerpt->now, (u64)rec->timestamp);
	excerpt->failed |= !watched_cgroups_take(&excerpt->cgroups, rec);
	if (rec->id == NSD_STREAM_START)
		buf_add(&excerpt->start, rec, rec->size);
	else if (is_lasting(excerpt, rec))
		buf_add(&excerpt->lasting, rec, rec->size);
	if (rec->id != NSD_STREAM_START && frames_take(excerpt, rec) && spaces_take(excerpt, rec))
		put_while_open(excerpt, rec);
	if (excerpt->now - excerpt->pruned > MEMORY && !excerpt->model->in_dump) {
		model_prune(excerpt->model, excerpt->pruned);
		spaces_prune(excerpt);
		excerpt->pruned = excerpt->now;
	}
	return excerpt->failed || excerpt->start.failed || excerpt->lasting.failed ? error_oom() :
										     NULL;
}

static void put_start(struct excerpt *excerpt)
{
	struct nsd_stream_start *start = excerpt_copy(excerpt, (const void *)excerpt->start.data);
	const struct model *model = excerpt->model;
	struct nsd_resume resume = { .since = excerpt->now };

	if (!start)
		return;
	resume.realtime_offset = start->realtime_offset =
		model_clock_offset(model, NSD_CLOCK_REALTIME, excerpt->now);
	resume.boottime_offset = start->boottime_offset =
		model_clock_offset(model, NSD_CLOCK_BOOTTIME, excerpt->now);
	resume.local_offset = start->local_offset =
		model_clock_offset(model, NSD_CLOCK_LOCAL, excerpt->now);
	vec_for_each(gap, &model->gaps)
		start->recorder_pid = gap->recorder_pid ?: start->recorder_pid;
	resume.recorder_pid = start->recorder_pid;
	put_while_open(excerpt, &start->header);
	if (!model->reboots.len)
		return;
	/* The stream's times are not this boot's own. */
	resume.boot_time = model->reboots.at[model->reboots.len - 1].time;
	excerpt->made.len = 0;
	record_begin(&excerpt->made, NSD_RESUME);
	resume.boot_id = record_add_text(&excerpt->made, 0, model_boot_id(model, excerpt->now));
	put_while_open(excerpt, record_end(&excerpt->made, 0, &resume, excerpt->now));
}

struct error *excerpt_begin(struct excerpt *excerpt, u64 time)
{
	bool has_tasks = excerpt->model->info.dumps || excerpt->model->tasks.len;
	struct nsd_dump_end end = { 0 };
	struct error *err;

	excerpt->now = max(excerpt->now, time);
	excerpt->is_open = true;
	put_start(excerpt);
	if (has_tasks)
		put_fixed(excerpt, NSD_DUMP_START,
			  &(struct nsd_dump_start){ .reason = NSD_DUMP_RESTATED });
	for (size_t at = 0; at < excerpt->lasting.len;) {
		const struct nsd_header *rec = (const void *)(excerpt->lasting.data + at);

		put_while_open(excerpt, excerpt_copy(excerpt, rec));
		at += rec->size;
	}
	err = model_restate(excerpt->model, excerpt->now, put_while_open, excerpt, &end.nr_tasks);
	watched_cgroups_restate(&excerpt->cgroups, excerpt->now, put_while_open, excerpt);
	if (has_tasks)
		put_fixed(excerpt, NSD_DUMP_END, &end);
	spaces_begin(excerpt);
	told_frames_deinit(&excerpt->told_frames);
	return err ?: excerpt->failed ? error_oom() : NULL;
}

void excerpt_end(struct excerpt *excerpt, u64 time)
{
	excerpt->now = max(excerpt->now, time);
	put_fixed(excerpt, NSD_STREAM_END, NULL);
	excerpt->is_open = false;
}
