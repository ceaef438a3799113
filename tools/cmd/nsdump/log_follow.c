// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump log --follow */
#include <errno.h>

#include "base/times.h"
#include "cmd/common/follow_journal.h"
#include "cmd/common/wait.h"
#include "cmd/nsdump/log.h"
#include "live/cmdlines.h"
#include "live/live.h"

/* How long an event waits for what belongs to it. */
#define DELAY (200 * NSEC_PER_MSEC)
#define PRINT_PERIOD (DELAY / 4)
#define PRUNE_PERIOD NSEC_PER_SEC
#define MODEL_MEMORY (3 * NSEC_PER_SEC)

struct log_follower {
	struct task_log *log;
	const struct load_options *options;
	struct source *source;
	struct cmdline_reader cmdlines;
	bool dumped; /* the first statedump is complete */
	bool selected; /* until then, nothing is */
	u64 now, printed, pruned; /* on the stream's clock */
	u64 last_record; /* on ours */
};

/* A container that keeps dying is not there between two of its runs. */
static struct error *select_tasks(struct log_follower *self)
{
	struct loaded *loaded = &self->log->loaded;
	struct error *err = load_selection(self->options, loaded);
	bool first = !self->dumped;

	self->dumped = true;
	self->selected = !err;
	if (!err || err->code != ENOENT || self->source->ended)
		return err;
	if (first)
		cli_warn("waiting for '%s', which is not there yet", self->options->ns);
	error_free(err);
	if (loaded->scope.choice)
		task_choice_deinit(loaded->scope.choice);
	free(loaded->scope.choice);
	loaded->scope = (struct scope){ .until = loaded->scope.until };
	return NULL;
}

/* Prints what has waited long enough, and forgets what was printed a while ago. */
static struct error *advance(struct log_follower *self, u64 time)
{
	struct loaded *loaded = &self->log->loaded;
	struct error *err;

	self->now = max(self->now, time);
	if (!self->dumped || self->now - self->printed < PRINT_PERIOD)
		return NULL;
	self->printed = self->now;
	err = log_print(self->log, self->now - min(self->now, (u64)DELAY));
	if (!err && self->now - self->pruned >= PRUNE_PERIOD && self->now > MODEL_MEMORY) {
		u64 oldest = self->now - MODEL_MEMORY;

		self->pruned = self->now;
		/* Times in a file need not be in order. */
		vec_for_each(entry, &self->log->queue)
			if (entry->leader)
				oldest = min(oldest, task_held_until(entry->leader));
			else if (entry->id == NSD_RESUME)
				oldest = min(oldest, loaded->model->gaps.at[entry->gap].from);
		scope_before_prune(loaded->model, &loaded->scope);
		model_prune(loaded->model, oldest);
	}
	return err;
}

static struct error *take(struct log_follower *self, const struct nsd_header *rec)
{
	struct model *model = self->log->loaded.model;
	const struct task *task;
	struct error *err;

	if (rec->id == NSD_SAMPLE)
		return advance(self, rec->timestamp);
	err = model_apply(model, rec) ?: log_add(self->log, model, rec, NULL);
	if (err)
		return err;
	if (rec->id == NSD_STREAM_START && !self->options->input) {
		cmdline_reader_init(&self->cmdlines, model);
	} else if (rec->id == NSD_TASK) {
		task = model_last_holder(model, model->root, record_task(rec)->tid, TIME_MAX);
		if (task && task == task->leader)
			err = cmdline_reader_fill(&self->cmdlines, model, task);
	} else if (rec->id == NSD_NOTE) {
		cli_warn("%s", record_text(rec, record_as(rec, nsd_note)->text));
	} else if (rec->id == NSD_DUMP_END && !self->dumped) {
		err = select_tasks(self);
		if (!err && !self->options->input)
			cli_warn("following; Ctrl-C stops");
	} else if (rec->id == NSD_CONTAINER && self->dumped && !self->selected) {
		err = select_tasks(self);
	}
	return err ?: advance(self, rec->timestamp);
}

/* A live source tells how far it has got. A pipe does not, so there it takes a silence. */
static struct error *rest(struct log_follower *self, bool was_busy)
{
	u64 own_time = times_now(CLOCK_MONOTONIC);
	struct error *err = NULL;

	if (was_busy)
		self->last_record = own_time;
	if (!self->options->input)
		err = advance(self, self->source->horizon);
	else if (self->dumped && own_time - self->last_record >= DELAY)
		err = log_print(self->log, TIME_MAX);
	err = err ?: output_flush(&self->log->out);
	return err   ?:
		       wait_for_more(self->source, true,
				     self->log->queue.len ? (int)(PRINT_PERIOD / NSEC_PER_MSEC) :
							    -1);
}

static struct error *pump_log(struct log_follower *self)
{
	const struct scope *scope = &self->log->loaded.scope;
	struct error *err = NULL;
	bool busy = false;

	while (!err && !self->source->ended) {
		const struct nsd_header *rec;

		stop_if_asked(self->source);
		if (self->now > scope_end(scope) && self->now - scope_end(scope) > DELAY)
			break;
		err = source_next(self->source, &rec);
		if (!err && rec)
			err = take(self, rec);
		else if (!err && !self->source->ended)
			err = rest(self, busy);
		busy = rec;
	}
	if (!err && !self->dumped)
		err = select_tasks(self);
	return err ?: log_print(self->log, TIME_MAX);
}

struct error *log_follow(struct task_log *log, const struct load_options *options)
{
	struct log_follower self = { .log = log, .options = options, .cmdlines.proc = -1 };
	struct live_options live = { .source = cli_live_source(options->source),
				     .follow = true,
				     .cmdlines = true,
				     .start_namer = namer_start_child };
	struct error *err = model_create(&log->loaded.model);

	if (!options->input)
		stop_on_signal();
	if (!err && options->input)
		err = load_open(options, &log->loaded.journal, &self.source);
	else if (!err)
		err = live_open(&live, &self.source);
	if (!err && log->loaded.journal.catalog.is_recording)
		err = follow_journal(&log->loaded.journal, &self.source);
	err = err ?: pump_log(&self);
	if (!err)
		load_report_losses(log->loaded.model);
	if (!err && !self.selected)
		err = error_new(ENOENT, "--ns: '%s' never appeared", options->ns);
	cmdline_reader_deinit(&self.cmdlines);
	source_cleanup(&self.source);
	return err;
}
