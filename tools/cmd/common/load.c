// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/load.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "cmd/common/choose.h"
#include "cmd/common/load_events.h"
#include "cmd/common/load_journal.h"
#include "live/live.h"
#include "import/import.h"

/* A damaged file can have a note for every chunk. */
#define MOST_NOTES 100
#define PROGRESS_EVERY 16384

struct loading {
	const struct load_options *options;
	struct loaded *loaded;
	struct event_chooser events;
	u64 records;
	u64 unprinted_notes;
};

struct error *load_open(const struct load_options *options, struct loaded_journal *journal,
			struct source **ret)
{
	struct live_options live = { .source = cli_live_source(options->source) };
	struct source *source = NULL;
	struct error *err;

	if (options->input && options->source)
		cli_usage("--source chooses where a live view comes from, and cannot go with -i");
	if (is_dash(options->input) && is_dash(options->samples))
		cli_usage("-i and --samples cannot both read standard input");
	if (options->input && !strcmp(options->input, DEFAULT_JOURNAL) &&
	    !is_journal(options->input))
		return error_new(ENOENT, "there is no journal in " DEFAULT_JOURNAL
					 "; start one with 'systemctl enable --now nsdump'");
	if (options->input && is_journal(options->input))
		return load_journal_open(options, journal, ret);
	err = options->input ? import_open(options->input, &source) : live_open(&live, &source);
	if (err)
		return err;
	if (options->samples)
		return import_join(source, options->samples, ret);
	*ret = source;
	return NULL;
}

static struct error *take_note(struct loading *loading, const struct nsd_note *note)
{
	const char *text = record_text(note, note->text);
	struct intern *notes = &loading->loaded->notes;

	if (intern_find(notes, text, strlen(text)) != INTERN_NONE)
		return NULL;
	if (notes->entries.len == MOST_NOTES) {
		loading->unprinted_notes++;
		return NULL;
	}
	cli_warn("%s", text);
	return intern_add_str(notes, text) == INTERN_NONE ? error_oom() : NULL;
}

static struct error *take_other(struct loading *loading, const struct nsd_header *rec)
{
	struct loaded *loaded = loading->loaded;
	struct error *err = model_apply(loaded->model, rec);

	if (err)
		return err;
	if (rec->id == NSD_STREAM_START)
		return choose_window(loading->options, loaded);
	if (rec->id == NSD_NOTE)
		return take_note(loading, record_as(rec, nsd_note));
	if (rec->id == NSD_SAMPLE_EVENT)
		return event_chooser_declare(&loading->events, record_as(rec, nsd_sample_event));
	return NULL;
}

/*
 * Samples that were lost at another time are not missing from the window. Some sources know only
 * when they were told of a loss.
 */
static bool is_loss_elsewhere(const struct loaded *loaded, const struct nsd_header *rec)
{
	const struct nsd_lost *lost = record_as(rec, nsd_lost);

	return rec->id == NSD_LOST && lost->kind == NSD_LOST_SAMPLES &&
	       (rec->timestamp < loaded->window.since ||
		(lost->since > loaded->window.until && lost->since < rec->timestamp));
}

/* Sets *@rec to NULL for a sample that the visitor is not to see. */
static struct error *take_sample(struct loading *loading, const struct nsd_header **rec,
				 const struct task_state **state)
{
	const struct nsd_sample *sample = record_as(*rec, nsd_sample);
	struct error *err = event_chooser_take(&loading->events, &sample, state);

	*rec = sample && (*state || loading->options->every_event) ? &sample->header : NULL;
	return err;
}

static struct error *read_stream(struct loading *loading, struct source *source, load_visitor visit,
				 void *context)
{
	for (;;) {
		const struct task_state *state = NULL;
		const struct nsd_header *rec;
		struct error *err = source_read(source, &rec);

		if (err || !rec)
			return err;
		if (is_loss_elsewhere(loading->loaded, rec))
			continue;
		if (rec->id == NSD_SAMPLE)
			err = take_sample(loading, &rec, &state);
		else
			err = take_other(loading, rec);
		if (!err && visit && rec)
			err = visit(context, loading->loaded->model, rec, state);
		if (err)
			return err;
		if (!(++loading->records % PROGRESS_EVERY))
			cli_progress("%llu records read", loading->records);
	}
}

void load_report_losses(const struct model *model)
{
	const struct stream_info *info = &model->info;

	if (info->lost_events)
		cli_warn("%llu lifecycle events were lost: short-lived tasks may be missing",
			 info->lost_events);
	if (info->lost_samples)
		cli_warn("%llu samples were lost while recording", info->lost_samples);
	if (info->lost_mappings)
		cli_warn("%llu mappings were lost: some frames may have no name",
			 info->lost_mappings);
	if (info->unknown_records)
		cli_warn(
			"%llu records of a newer release were skipped; upgrade nsstatedump to see them",
			info->unknown_records);
}

/* A task that only the samples' own file describes has joined nothing. */
static void report_join(const struct model *model)
{
	u64 joined = model->idle->samples, all = model->info.samples;

	vec_for_each(task, &model->tasks)
		if (!((*task)->flags & NSD_TASK_NO_INNER))
			joined += (*task)->samples;
	cli_warn("%llu of %llu samples joined a task (%.1f%%)", joined, all,
		 all ? 100.0 * (double)joined / (double)all : 0.0);
}

static void report(const struct loading *loading)
{
	const struct loaded *loaded = loading->loaded;

	if (loading->unprinted_notes)
		cli_warn("%llu more notes were not shown", loading->unprinted_notes);
	load_report_losses(loaded->model);
	load_report_gaps(loaded->model, loaded->window);
	if (loading->options->samples)
		report_join(loaded->model);
}

struct error *load(const struct load_options *options, load_visitor visit, void *context,
		   struct loaded *loaded)
{
	struct loading loading = { .options = options,
				   .loaded = loaded,
				   .events = { .options = options, .loaded = loaded } };
	CLEANUP(source_cleanup) struct source *source = NULL;
	struct error *err = model_create(&loaded->model);

	err = err ?: choose_begin(options, loaded);
	err = err ?: load_open(options, &loaded->journal, &source);
	err = err ?: read_stream(&loading, source, visit, context);
	cli_progress_done();
	err = err ?: event_chooser_settle(&loading.events);
	event_chooser_deinit(&loading.events);
	if (!err && loaded->journal.outline) {
		loaded->journal.awaits_symbols = journal_reader_awaits_symbols(source);
		err = load_journal_finish(&loaded->journal, loaded->model);
	}
	if (err)
		return err;
	report(&loading);
	return choose_finish(options, loaded);
}

void loaded_deinit(struct loaded *loaded)
{
	model_destroy(loaded->model);
	loaded_journal_deinit(&loaded->journal);
	intern_deinit(&loaded->notes);
	intern_deinit(&loaded->event_names);
	vec_deinit(&loaded->events);
	if (loaded->scope.choice)
		task_choice_deinit(loaded->scope.choice);
	free(loaded->scope.choice);
	loaded->scope.choice = NULL;
	loaded->model = NULL;
}
