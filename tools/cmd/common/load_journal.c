// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/load_journal.h"

#include <errno.h>

#include "cmd/common/choose.h"
#include "model/moment.h"

#define GAPS_SHOWN 5

void load_report_gaps(const struct model *model, struct window window)
{
	size_t count = 0;

	vec_for_each(gap, &model->gaps) {
		CLEANUP(buf_deinit) struct buf text = { 0 };

		if (!gap_is_in(gap, window) || ++count > GAPS_SHOWN)
			continue;
		gap_add_text(&text, model, gap);
		cli_warn("nothing was recorded %s", buf_str(&text));
	}
	if (count > GAPS_SHOWN)
		cli_warn("later gaps: %zu; nsdump info lists them", count - GAPS_SHOWN);
}

static struct error *refuse_gap(const struct model *outline, struct window window)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	vec_for_each(gap, &outline->gaps) {
		if (window.since <= gap->from || gap->to <= window.until)
			continue;
		gap_add_text(&text, outline, gap);
		return error_new(ERANGE,
				 "nothing was recorded at that time: the journal has a gap %s",
				 buf_str(&text));
	}
	return NULL;
}

/* Every reading that the wall clock skipped means the moment of its step. */
static struct error *refuse_skipped(const struct model *outline, struct window window)
{
	u64 step = model_to_clock(outline, NSD_CLOCK_REALTIME, window.since) -
		   model_to_clock(outline, NSD_CLOCK_REALTIME, window.since - 1);
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (window.since != window.until || !window.since || (s64)step < (s64)LEAST_SUSPEND)
		return NULL;
	moment_add_text(&text, outline, window.since);
	return error_new(
		ERANGE,
		"nothing was recorded at that time: the machine was suspended, or its clock was set ahead, until %s",
		buf_str(&text));
}

/* A window that has no end reaches to the present. */
static void warn_of_edges(const struct load_options *options, const struct loaded_journal *journal)
{
	const struct model *outline = journal->outline;
	struct journal_part part = journal->part;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if ((options->since || options->range) && part.since < outline->info.first_time) {
		moment_add_text(&text, outline, outline->info.first_time);
		cli_warn("the journal has nothing before %s", buf_str(&text));
	}
	if (!journal->catalog.is_recording && part.until > outline->info.last_time &&
	    (options->since || options->until || options->range)) {
		text.len = 0;
		moment_add_text(&text, outline, outline->info.last_time);
		cli_warn("nothing was recorded after %s", buf_str(&text));
	}
}

static struct journal_part part_of(const struct load_options *options, struct window window)
{
	return (struct journal_part){ .since = window.since,
				      .until = window.until,
				      .tasks_only = !options->symbols };
}

static struct error *find_typed_part(const struct load_options *options,
				     struct loaded_journal *journal)
{
	struct window window;
	struct error *err = choose_in_outline(options, journal->outline, &window);

	if (err)
		return err;
	if (options->at && !options->since && !options->symbols)
		window.since = window.until;
	journal->part = part_of(options, window);
	err = refuse_gap(journal->outline, window);
	if (!err && !options->at)
		err = refuse_skipped(journal->outline, window);
	if (!err)
		warn_of_edges(options, journal);
	return err;
}

struct error *load_journal_open(const struct load_options *options, struct loaded_journal *journal,
				struct source **ret)
{
	const struct journal_part *part = &journal->part;
	struct error *err;
	u64 base;

	if (options->catalog)
		err = catalog_copy(&journal->catalog, options->catalog) ? NULL : error_oom();
	else
		err = catalog_open(&journal->catalog, options->input);
	if (!err && options->samples)
		err = error_new(EINVAL,
				"--samples cannot be joined to a journal; cut their time out "
				"of it first, with 'nsdump export --format capture'");
	err = err ?: model_create(&journal->outline);
	err = err ?: catalog_outline(&journal->catalog, journal->outline);
	if (!err && !journal->catalog.segments.len)
		return journal_reader_create(&journal->catalog, JOURNAL_WHOLE, ret);
	if (options->catalog)
		journal->part = part_of(options, options->part);
	else
		err = err ?: find_typed_part(options, journal);
	if (err)
		return err;
	base = journal_base(&journal->catalog, *part);
	journal->window.since = part->since - min(part->since, base);
	journal->window.until = part->until == TIME_ANY ? TIME_ANY : part->until - base;
	return journal_reader_create(&journal->catalog, *part, ret);
}

struct error *load_journal_finish(const struct loaded_journal *journal, struct model *model)
{
	const struct stream_info *whole = &journal->outline->info;
	u64 base = journal_base(&journal->catalog, journal->part);
	struct error *err = model_adopt_outline(model, journal->outline, base);

	if (whole->first_time > base)
		model->info.first_time = min(model->info.first_time, whole->first_time - base);
	model->info.last_time = max(model->info.last_time, whole->last_time - base);
	return err;
}

void loaded_journal_deinit(struct loaded_journal *journal)
{
	catalog_deinit(&journal->catalog);
	model_destroy(journal->outline);
	journal->outline = NULL;
}
