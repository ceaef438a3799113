// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/births.h"

#include <string.h>

#include "live/live.h"

#define MODEL_MEMORY (5 * NSEC_PER_SEC)

struct births {
	struct source source;
	struct model *model;
	struct live_session *session;
	struct buf found;
	struct buf made;
};

struct error *live_model_create(const struct nsd_stream_start *start, struct model **ret)
{
	struct nsd_stream_start bare = { .header = start->header };

	memcpy(&bare, start, offsetof(struct nsd_stream_start, boot_id));
	bare.header.size = sizeof(bare);
	return model_create(ret) ?: model_apply(*ret, &bare.header);
}

bool live_model_will_prune(const struct model *model, const struct nsd_header *rec)
{
	return rec->id != NSD_SAMPLE && model->info.last_time > MODEL_MEMORY &&
	       rec->timestamp / NSEC_PER_SEC > model->info.last_time / NSEC_PER_SEC;
}

struct error *live_model_apply(struct model *model, const struct nsd_header *rec)
{
	if (rec->id == NSD_SAMPLE)
		return NULL;
	if (live_model_will_prune(model, rec))
		model_prune(model, model->info.last_time - MODEL_MEMORY);
	return model_apply(model, rec);
}

static void copy_name(char name[NSD_COMM_LEN], const struct task *task)
{
	if (task)
		memcpy(name, task->state->name, NSD_COMM_LEN);
}

/* A query shows the present, which is a moment after the event: the id may be another task's. */
static struct error *describe(struct births *births, const struct nsd_header *rec,
			      const struct nsd_task **task)
{
	struct live_session *session = births->session;
	const struct nsd_header *answer;
	const struct nsd_task *found;
	struct error *err;

	births->found.len = 0;
	err = session->source->query(session, (*task)->tid, &births->found, &answer);
	found = err ? NULL : record_task(answer);
	if (found && found->pid == (*task)->pid && found->start_time <= rec->timestamp)
		*task = found;
	return err;
}

static const struct nsd_header *put_event(struct buf *out, const struct nsd_header *rec,
					  const struct nsd_task *source, const struct model *model)
{
	const struct nsd_task *told = record_task(rec);
	const struct task *known = model_last_holder(model, model->root, told->tid, rec->timestamp);
	struct nsd_level levels[NSD_MAX_LEVELS];
	size_t at = record_begin(out, rec->id);
	struct nsd_task task = *source;
	union {
		struct nsd_fork fork;
		struct nsd_exec exec;
		struct nsd_rename rename;
		struct nsd_exit exit;
	} event;

	memcpy(&event, rec, rec->fixed_size);
	memcpy(levels, record_level(source, 0), task.nr_levels * sizeof(*levels));
	memcpy(task.name, told->name, NSD_COMM_LEN);
	task.flags &= ~NSD_TASK_EXITING;
	task.state = 0;
	if (rec->id == NSD_FORK) {
		known = model_last_holder(model, model->root, event.fork.creator_tid,
					  rec->timestamp);
		copy_name(task.name, known);
		copy_name(event.fork.creator_name, known);
		event.fork.creator_ns = known ? known->ns->inum : 0;
		if (source == told && task.tid == task.pid)
			task.ppid = levels[0].vppid = event.fork.creator_pid;
	} else if (rec->id == NSD_RENAME) {
		copy_name(event.rename.old_name, known);
	} else if (rec->id == NSD_EXIT) {
		copy_name(task.name, known);
		if (known && known->ended == TIME_MAX && known->process->live_threads == 1)
			event.exit.flags = NSD_EXIT_GROUP_DEAD;
	}
	/* Every event has its task in the same place. */
	event.fork.task = record_add_task(out, at, &task, levels, rec->timestamp);
	return record_end(out, at, &event, rec->timestamp);
}

/* Replaces perf's event at *@rec. */
static struct error *complete(struct births *births, const struct nsd_header **rec)
{
	const struct nsd_task *task = record_task(*rec);
	struct error *err = NULL;

	if ((*rec)->id == NSD_FORK || (*rec)->id == NSD_EXEC)
		err = describe(births, *rec, &task);
	if (err)
		return err;
	births->made.len = 0;
	*rec = put_event(&births->made, *rec, task, births->model);
	return *rec ? NULL : error_oom();
}

static struct error *births_next(struct source *source, const struct nsd_header **rec)
{
	struct births *births = container_of(source, struct births, source);
	struct error *err = source_next(source->inner, rec);
	unsigned int id = *rec ? (*rec)->id : 0;

	source->horizon = source->inner->horizon;
	source->ended = !*rec && source->inner->ended;
	if (err || !*rec)
		return err;
	if (id == NSD_FORK || id == NSD_EXEC || id == NSD_RENAME || id == NSD_EXIT)
		err = complete(births, rec);
	return err ?: live_model_apply(births->model, *rec);
}

static void births_destroy(struct source *source)
{
	struct births *births = container_of(source, struct births, source);

	model_destroy(births->model);
	live_close(&births->session);
	buf_deinit(&births->found);
	buf_deinit(&births->made);
	free(births);
}

struct error *births_wrap(struct source *inner, const struct nsd_stream_start *start,
			  struct source **ret)
{
	static const struct source_ops ops = { .next = births_next, .destroy = births_destroy };
	struct births *births = source_wrap(inner, &ops, sizeof(*births));
	struct error *err;

	if (!births)
		return error_oom();
	err = live_source_of(start->source)->open(&births->session);
	return source_give(&births->source, err ?: live_model_create(start, &births->model), ret);
}
