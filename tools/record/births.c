// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/births.h"

#include <string.h>

#include "live/procfs/dump.h"

#define MODEL_MEMORY (5 * NSEC_PER_SEC)

struct births {
	struct source source;
	struct source *inner;
	struct model *model; /* NULL with the module */
	struct proc_dump proc;
	struct buf found;
	struct record_queue made;
};

struct error *live_model_create(const struct nsd_stream_start *start, struct model **ret)
{
	struct nsd_stream_start bare = { .header = start->header };

	memcpy(&bare, start, offsetof(struct nsd_stream_start, boot_id));
	bare.header.size = sizeof(bare);
	return model_create(ret) ?: model_apply(*ret, &bare.header);
}

struct error *live_model_apply(struct model *model, const struct nsd_header *rec)
{
	if (rec->id == NSD_SAMPLE)
		return NULL;
	if (rec->timestamp / NSEC_PER_SEC > model->info.last_time / NSEC_PER_SEC &&
	    model->info.last_time > MODEL_MEMORY)
		model_prune(model, model->info.last_time - MODEL_MEMORY);
	return model_apply(model, rec);
}

static void copy_name(char name[NSD_COMM_LEN], const struct task *task)
{
	if (task)
		memcpy(name, task->state->name, NSD_COMM_LEN);
}

/* /proc shows the present, which is a moment after the event: the id may be another task's. */
static struct error *describe(struct births *births, const struct nsd_header *rec,
			      const struct nsd_task **task)
{
	const struct nsd_task *found;
	struct error *err;

	births->found.len = 0;
	err = proc_dump_one(&births->proc, (*task)->tid, &births->found, &found);
	if (!err && found && found->pid == (*task)->pid && found->start_time <= rec->timestamp)
		*task = found;
	return err;
}

static void put_event(struct buf *out, const struct nsd_header *rec, const struct nsd_task *source,
		      const struct model *model)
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
	record_end(out, at, &event, rec->timestamp);
}

static struct error *complete(struct births *births, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct buf *out = &births->made.buf;
	struct error *err = NULL;
	size_t at = out->len;

	if (rec->id == NSD_FORK || rec->id == NSD_EXEC)
		err = describe(births, rec, &task);
	if (err)
		return err;
	put_event(out, rec, task, births->model);
	return out->failed ? NULL : live_model_apply(births->model, (const void *)(out->data + at));
}

/* The module numbers its events, and perf does not. */
static bool is_perf_event(const struct nsd_header *rec)
{
	return (rec->id == NSD_FORK || rec->id == NSD_EXEC || rec->id == NSD_RENAME ||
		rec->id == NSD_EXIT) &&
	       !record_as(rec, nsd_fork)->seq;
}

static struct error *births_next(struct source *source, const struct nsd_header **rec)
{
	struct births *births = container_of(source, struct births, source);
	struct error *err = NULL;

	while (!err && !(*rec = record_queue_pop(&births->made))) {
		err = source_next(births->inner, rec);
		source->horizon = births->inner->horizon;
		source->ended = !*rec && births->inner->ended;
		if (err || !*rec)
			return err;
		if (!is_perf_event(*rec))
			return births->model ? live_model_apply(births->model, *rec) : NULL;
		err = births->model ? complete(births, *rec) : NULL;
		if (!err && births->made.buf.failed)
			err = error_oom();
	}
	return err;
}

static void births_stop(struct source *source)
{
	source_stop(container_of(source, struct births, source)->inner);
}

static void births_destroy(struct source *source)
{
	struct births *births = container_of(source, struct births, source);

	source_destroy(births->inner);
	if (births->model) {
		model_destroy(births->model);
		proc_dump_deinit(&births->proc);
	}
	buf_deinit(&births->found);
	buf_deinit(&births->made.buf);
	free(births);
}

struct error *births_wrap(struct source *inner, const struct nsd_stream_start *start,
			  struct source **ret)
{
	static const struct source_ops ops = { .next = births_next,
					       .stop = births_stop,
					       .destroy = births_destroy };
	struct births *births = calloc(1, sizeof(*births));
	struct error *err = NULL;

	if (!births) {
		source_destroy(inner);
		return error_oom();
	}
	births->source = (struct source){ .ops = &ops, .fd = inner->fd };
	births->inner = inner;
	if (start->source != NSD_SOURCE_MODULE)
		err = error_first(proc_dump_init(&births->proc),
				  live_model_create(start, &births->model));
	if (err)
		births_destroy(&births->source);
	else
		*ret = &births->source;
	return err;
}
