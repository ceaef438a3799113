// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/cmdlines.h"

#include <string.h>

#include "base/proc_file.h"
#include "capture/merge.h"
#include "live/hold.h"
#include "live/procfs/tree.h"

/* As much as an NSD_PROGRAM has. */
#define CMDLINE_MAX 4096

struct cmdlines {
	struct source source;
	struct error *refusal; /* told after the stream's start */
	struct buf made;
	bool started;
};

static struct error *cmdlines_next(struct source *source, const struct nsd_header **rec)
{
	struct cmdlines *self = container_of(source, struct cmdlines, source);
	const struct nsd_program *program;
	const struct nsd_lost *lost;
	struct error *err;

	self->made.len = 0;
	if (self->started && self->refusal) {
		*rec = record_put_note(&self->made, source->horizon,
				       "new programs are shown without their arguments: %s",
				       self->refusal->message);
		error_free(self->refusal);
		self->refusal = NULL;
		return *rec ? NULL : error_oom();
	}
	err = source_next(source->inner, rec);
	source->horizon = *rec ? (*rec)->timestamp : source->inner->horizon;
	source->ended = !*rec && source->inner->ended;
	if (err || !*rec)
		return err;
	self->started = true;
	program = record_as(*rec, nsd_program);
	lost = record_as(*rec, nsd_lost);
	if ((*rec)->id == NSD_PROGRAM) {
		const struct nsd_task *task = record_bytes(program, program->task);

		*rec = record_put_cmdline(&self->made, task->pid,
					  record_bytes(program, program->argv), program->argv.size,
					  source->horizon);
	} else if ((*rec)->id == NSD_LOST && lost->kind == NSD_LOST_MAPPINGS) {
		*rec = record_put_note(&self->made, source->horizon, "%llu command lines were lost",
				       (u64)lost->count);
	}
	return *rec ? NULL : error_oom();
}

static void cmdlines_destroy(struct source *source)
{
	struct cmdlines *self = container_of(source, struct cmdlines, source);

	error_free(self->refusal);
	buf_deinit(&self->made);
	free(self);
}

struct error *cmdlines_wrap(const struct live_source *from, struct source *tasks,
			    struct source **ret)
{
	static const struct source_ops ops = { .next = cmdlines_next, .destroy = cmdlines_destroy };
	struct hold *hold = NULL;
	/* A tracepoint calls its probes in the order of their coming, so the exec is stamped first. */
	struct error *refusal = hold_create_for_programs(from, &hold);
	struct cmdlines *self;

	if (!refusal) {
		struct source *both[] = { tasks, hold_source(hold) };
		struct error *err = merge_create(both, ARRAY_SIZE(both), &tasks);

		if (err)
			return err;
	}
	self = source_wrap(tasks, &ops, sizeof(*self));
	if (!self) {
		error_free(refusal);
		return error_oom();
	}
	self->refusal = refusal;
	*ret = &self->source;
	return NULL;
}

void cmdline_reader_init(struct cmdline_reader *reader, const struct model *model)
{
	struct proc_view view;
	struct error *err = proc_view_open(&view);

	*reader = (struct cmdline_reader){ .proc = view.fd };
	if (err || view.above || (view.foreign && model->info.source != NSD_SOURCE_PROCFS))
		close_fd(&reader->proc);
	error_free(err);
}

void cmdline_reader_deinit(struct cmdline_reader *reader)
{
	close_fd(&reader->proc);
	buf_deinit(&reader->text);
	buf_deinit(&reader->record);
}

struct error *cmdline_reader_fill(struct cmdline_reader *reader, struct model *model,
				  const struct task *task)
{
	const struct task *leader = task->leader;
	struct buf *text = &reader->text;
	const struct nsd_header *rec;
	AUTO_CLOSE int folder = -1;

	if (reader->proc < 0 || leader->state->cmdline || leader->type == NSD_TYPE_KERNEL ||
	    leader->process->ended != TIME_MAX)
		return NULL;
	folder = proc_open_id(reader->proc, task_pid(leader));
	if (folder < 0 || proc_read(folder, "cmdline", text))
		return NULL;
	reader->record.len = 0;
	rec = record_put_cmdline(&reader->record, task_pid(leader), text->data,
				 min(text->len, (size_t)CMDLINE_MAX), model->info.last_time);
	if (!rec)
		return error_oom();
	/* Since its record, it may have called exec, or its pid may have gone to another. */
	if (proc_read(folder, "comm", text) || text->len != strlen(leader->state->name) + 1 ||
	    memcmp(text->data, leader->state->name, text->len - 1))
		return NULL;
	return model_apply(model, rec);
}
