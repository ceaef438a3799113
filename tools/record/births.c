// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/births.h"

#include <string.h>

struct error *births_init(struct births *births)
{
	return proc_dump_init(&births->proc);
}

void births_deinit(struct births *births)
{
	proc_dump_deinit(&births->proc);
	buf_deinit(&births->found);
	buf_deinit(&births->event);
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

struct error *births_complete(struct births *births, const struct model *model,
			      const struct nsd_header **rec)
{
	const struct nsd_task *task = record_task(*rec);
	struct error *err = NULL;

	if ((*rec)->id == NSD_FORK || (*rec)->id == NSD_EXEC)
		err = describe(births, *rec, &task);
	if (err)
		return err;
	births->event.len = 0;
	put_event(&births->event, *rec, task, model);
	*rec = (const void *)births->event.data;
	return births->event.failed ? error_oom() : NULL;
}
