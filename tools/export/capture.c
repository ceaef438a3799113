// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The input as one capture. Of a selection, it has the tasks that live at the window's start, and
 * only the mappings and files that the selected samples need. Which files those are is found in a
 * first pass, since their data can come before the window or after it.
 */
#include "capture/cgroup_stat.h"
#include "capture/wait.h"
#include "export/export.h"
#include "export/replay.h"
#include "export/selection.h"
#include "record/excerpt.h"

#define ZSTD_LEVEL 3

struct cut {
	struct excerpt excerpt;
	const struct export_job *job;
	struct selection *selection;
	struct window window;
	struct capture_writer *out; /* NULL in the first pass */
	struct error *error;
	struct buf copy, late_wait;
	bool in_next_run; /* past a gap that ends after the window, where ids mean other things */
};

static bool is_about_file(const struct nsd_header *rec)
{
	return rec->id == NSD_FILE || rec->id == NSD_FILE_DATA;
}

static bool is_selected(const struct cut *cut, const struct nsd_sample *sample)
{
	const struct model *model = cut->job->model;
	const struct scope *scope = cut->job->scope;
	u64 time = sample->header.timestamp;
	const struct task *task = model_last_holder(model, model->root, sample->tid, time);

	return !selection_is_narrow(cut->selection) ||
	       (task && scope_contains(model, scope, task_state_at(task, time)));
}

/*
 * Names can come long after what they are about, and a statedump that has begun must end. A wait that
 * outlasts the window comes after it, with its frames.
 */
static bool may_be_late(const struct nsd_header *rec)
{
	if (record_is_about_cgroups(rec))
		return true;
	return rec->id == NSD_FRAME || is_about_file(rec) || rec->id == NSD_CONTAINER ||
	       rec->id == NSD_KERNEL_SYMBOL || rec->id == NSD_TASK || rec->id == NSD_DUMP_END ||
	       rec->id == NSD_STREAM_END;
}

/* NULL without memory. */
static const struct nsd_header *within_window(struct cut *cut, const struct nsd_header *rec)
{
	cut->copy.len = 0;
	return rec->timestamp <= cut->window.until ?
		       rec :
		       record_put_copy(&cut->copy, rec, cut->window.until);
}

/* A namespace is known as a container by the cgroup of its init, which a redacted record lacks. */
static struct error *label_namespace(struct cut *cut, const struct nsd_task *told, u64 time)
{
	const struct model *model = cut->job->model;
	const struct task *init = told && told->flags & NSD_TASK_REDACTED ?
					  model_last_holder(model, model->root, told->tid, time) :
					  NULL;
	const struct container *container =
		init && init->ns->init == init ? pidns_container(model, init->ns) : NULL;
	const struct nsd_header *rec;

	if (!container)
		return NULL;
	cut->copy.len = 0;
	rec = container_restate(&cut->copy, container,
				(struct nsd_container){ .header.timestamp = time,
							.ns_start_time = init->ns->start_time,
							.ns_inum = init->ns->inum });
	return rec ? capture_writer_add(cut->out, rec) : error_oom();
}

static struct error *write_record(struct cut *cut, const struct nsd_header *rec)
{
	const struct nsd_map *map = record_as(rec, nsd_map);
	struct error *err = NULL;
	bool is_late;

	/* It casts doubt on samples in the window, or is told for a wait that outlasts that. */
	if (rec->id == NSD_MAP &&
	    (map->flags & NSD_MAP_LATE || (map->mapped_at && map->mapped_at <= cut->window.until)))
		rec = within_window(cut, rec);
	if (!rec)
		return error_oom();
	is_late = rec->timestamp > cut->window.until;
	if (!cut->out)
		return is_late && !may_be_late(rec) ? NULL : selection_learn(cut->selection, rec);
	if (rec->id == NSD_FRAME)
		rec = selection_has_frame(cut->selection, record_as(rec, nsd_frame)->frame_id) ?
			      rec :
			      NULL;
	else if (rec->id != NSD_SAMPLE && rec->id != NSD_KERNEL_SYMBOL)
		err = selection_filter(cut->selection, &rec);
	if (err || !rec || (is_late && !may_be_late(rec)))
		return err;
	rec = within_window(cut, rec);
	if (!rec)
		return error_oom();
	return capture_writer_add(cut->out, rec) ?:
		       label_namespace(cut, record_task(rec), rec->timestamp);
}

static void put(struct excerpt *excerpt, const struct nsd_header *rec)
{
	struct cut *cut = container_of(excerpt, struct cut, excerpt);

	cut->error = cut->error ?: write_record(cut, rec);
}

/* The selection finds the files, in the records that it keeps. */
static void need_file(struct excerpt *excerpt, u64 file_id)
{
}

static bool shows(struct excerpt *excerpt, s32 pid)
{
	const struct cut *cut = container_of(excerpt, struct cut, excerpt);

	return selection_has_process(cut->selection, pid, min(excerpt->now, cut->window.until));
}

static struct error *write_earlier_files(struct cut *cut, u64 count)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = replay_open(cut->job->records, &source);
	const struct nsd_header *rec;

	while (!err && count-- && !(err = source_read(source, &rec)) && rec)
		if (is_about_file(rec))
			err = write_record(cut, rec);
	return err;
}

/* @rec is the record at this @index, and the first that is not before the window. */
static struct error *begin(struct cut *cut, const struct nsd_header *rec, u64 index)
{
	/* A window that opens in a gap shows that. */
	u64 time = rec->id == NSD_RESUME ? 0 : cut->window.since;

	return excerpt_begin(&cut->excerpt, time) ?: write_earlier_files(cut, index);
}

static struct error *take(struct cut *cut, const struct nsd_header *rec)
{
	/* The capture then ends where the gap begins, which is not a quiet time. */
	if (rec->id == NSD_RESUME && rec->timestamp > cut->window.until && !cut->in_next_run) {
		cut->window.until = min(cut->window.until, (u64)record_as(rec, nsd_resume)->since);
		cut->in_next_run = true;
	}
	if (cut->in_next_run && rec->id != NSD_STREAM_END)
		return NULL;
	if (is_about_file(rec))
		return cut->excerpt.is_open ? write_record(cut, rec) : NULL;
	/* It was cut to end with the window, but has taken the time of the records before it. */
	if (rec->id == NSD_SAMPLE && rec->timestamp > cut->window.until &&
	    sample_wait(record_as(rec, nsd_sample))) {
		cut->late_wait.len = 0;
		rec = record_put_copy(&cut->late_wait, rec, cut->window.until);
		if (!rec)
			return error_oom();
	}
	if (rec->id == NSD_SAMPLE && !is_selected(cut, record_as(rec, nsd_sample)))
		return NULL;
	if (rec->id != NSD_STREAM_END)
		return excerpt_add(&cut->excerpt, rec);
	if (cut->job->model->info.has_end)
		excerpt_end(&cut->excerpt, cut->window.until);
	return NULL;
}

static struct error *pass(const struct export_job *job, struct selection *selection,
			  struct capture_writer *out)
{
	struct cut cut = { .excerpt = { .put = put, .need_file = need_file, .shows = shows },
			   .job = job,
			   .selection = selection,
			   .window = scope_window(job->model, job->scope),
			   .out = out };
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = replay_open(job->records, &source);
	const struct nsd_header *rec;

	for (u64 index = 0; !err && !cut.error && !(err = source_read(source, &rec)) && rec;
	     index++) {
		if (index && !cut.excerpt.is_open && rec->timestamp >= cut.window.since)
			err = begin(&cut, rec, index);
		err = err ?: take(&cut, rec);
	}
	excerpt_deinit(&cut.excerpt);
	buf_deinit(&cut.copy);
	buf_deinit(&cut.late_wait);
	return error_first(err, cut.error);
}

static struct error *write_selection(const struct export_job *job, struct capture_writer *out)
{
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	struct error *err = selection_init(&selection, job->model, job->scope);

	err = err ?: pass(job, &selection, NULL);
	err = err ?: selection_add_stand_ins(&selection);
	return err ?: pass(job, &selection, out);
}

static struct error *write_all_records(const struct export_job *job, struct capture_writer *out)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = replay_open(job->records, &source);
	const struct nsd_header *rec;

	while (!err && !(err = source_read(source, &rec)) && rec)
		if (rec->id != NSD_STREAM_END || job->model->info.has_end)
			err = capture_writer_add(out, rec);
	return err;
}

static struct error *write_capture(const struct export_job *job, struct output *out)
{
	struct capture_writer *writer = NULL;
	struct error *err = capture_writer_create(out->fd, out->name, ZSTD_LEVEL, &writer);

	if (!err)
		err = scope_is_part(job->scope) ? write_selection(job, writer) :
						  write_all_records(job, writer);
	err = err ?: capture_writer_flush(writer);
	capture_writer_destroy(writer);
	return err;
}

const struct exporter capture_exporter = {
	.name = "capture",
	.suffix = ".nsdump",
	.flags = EXPORT_BINARY | EXPORT_RECORDS,
	.write = write_capture,
};
