// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump info: what an input is, what it holds, and what it lost. */
#include "cmd/nsdump/info.h"

#include <string.h>

#include "base/output.h"
#include "base/times.h"
#include "cmd/common/load.h"
#include "cmd/common/task_facts.h"

#define LABEL_WIDTH 18
/* Without a selection, no more of a journal than this is read to count its records. */
#define LONGEST_COUNTED (3600 * NSEC_PER_SEC)
#define LARGEST_COUNTED (32 << 20)

void info_add(struct info_sheet *sheet, const char *name, struct cell cell)
{
	struct buf *buf = sheet->out.buf;

	if (sheet->json) {
		json_cell(json_line(&sheet->out), name, cell);
		return;
	}
	buf_printf(buf, "%s%-*s", buf->len ? "\n" : "", LABEL_WIDTH, name);
	cell_add_text(buf, cell);
}

static const char *clock_name(u32 clock)
{
	static const char *const names[] = {
		[NSD_CLOCK_MONOTONIC] = "monotonic", [NSD_CLOCK_LOCAL] = "local",
		[NSD_CLOCK_BOOTTIME] = "boottime",   [NSD_CLOCK_REALTIME] = "realtime",
		[NSD_CLOCK_UNKNOWN] = "unknown",
	};

	return names[clock < ARRAY_SIZE(names) ? clock : NSD_CLOCK_UNKNOWN];
}

void info_add_date(struct info_sheet *sheet, const char *name, const struct model *model, u64 time)
{
	CLEANUP(buf_deinit) struct buf date = { 0 };

	if (model->info.flags & NSD_STREAM_HAS_REALTIME)
		times_add_iso(&date, model_to_clock(model, NSD_CLOCK_REALTIME, time));
	info_add(sheet, name, cell_text(buf_str(&date)));
}

/* @loaded is NULL if the records were not read. */
static void add_origin(struct info_sheet *sheet, const struct stream_info *info,
		       const struct loaded *loaded)
{
	info_add(sheet, "source", cell_text(source_kind_name(info->source)));
	info_add(sheet, "complete",
		 loaded ? CELL(BOOL, model_complete(loaded->model)) : CELL(NONE, 0));
	info_add(sheet, "follows", CELL(BOOL, !!(info->flags & NSD_STREAM_FOLLOW)));
	info_add(sheet, "scoped", CELL(BOOL, !!(info->flags & NSD_STREAM_SCOPED)));
	info_add(sheet, "selected", CELL(BOOL, loaded && scope_is_part(&loaded->scope)));
	info_add(sheet, "producer", cell_text(info->producer));
	info_add(sheet, "hostname", cell_text(info->hostname));
	info_add(sheet, "kernel", cell_text(info->kernel_release));
	info_add(sheet, "arch", cell_text(info->arch));
}

static void add_times(struct info_sheet *sheet, const struct model *model, struct window window)
{
	u64 length = window.until - window.since;

	info_add(sheet, "boot_id", cell_boot_id(model, window.since));
	info_add(sheet, "clock", cell_text(clock_name(model->info.clock)));
	info_add_date(sheet, "date", model, window.since);
	info_add(sheet, "start_time", cell_monotonic(model, window.since, window.since));
	if (sheet->json || model->reboots.len)
		info_add(sheet, "end_boot_id", cell_boot_id(model, window.until));
	info_add(sheet, "end_time", cell_monotonic(model, window.until, window.until));
	info_add(sheet, "duration", CELL(TIME, length));
	if (sheet->json || model->gaps.len)
		info_add(sheet, "recorded_duration",
			 CELL(TIME, length - model_unrecorded(model, window.since, window.until)));
	if (sheet->json) {
		gaps_add_json(json_line(&sheet->out), model, window);
		return;
	}
	vec_for_each(gap, &model->gaps) {
		if (!gap_is_in(gap, window))
			continue;
		info_add(sheet, "gap", cell_text("nothing was recorded "));
		gap_add_text(sheet->out.buf, model, gap);
	}
}

struct contents {
	u64 tasks, processes, namespaces, containers, samples, unmatched;
	size_t sampled_events;
};

static bool count_part(const struct loaded *loaded, struct contents *contents, u64 *samples)
{
	CLEANUP(table_deinit) struct table namespaces = { 0 };
	CLEANUP(table_deinit) struct table containers = { 0 };
	const struct model *model = loaded->model;

	vec_for_each(it, &model->tasks) {
		const struct task *task = *it;
		const struct container *container =
			model_container(model, task_state_at(task, loaded->time));

		if (!scope_shows(model, &loaded->scope, task, loaded->time))
			continue;
		contents->tasks++;
		contents->processes += task == task->leader;
		*samples += task->samples;
		if (!table_put(&namespaces, task->ns->id, 1) ||
		    (container && !table_put(&containers, container->identity, 1)))
			return false;
	}
	contents->namespaces = namespaces.len;
	contents->containers = containers.len;
	return true;
}

/* Only the chosen event's samples are matched to tasks, so a selection of tasks keeps no other. */
static bool count(struct loaded *loaded, struct contents *contents)
{
	const struct model *model = loaded->model;
	const struct scope *scope = &loaded->scope;
	u64 samples = 0;

	if (!count_part(loaded, contents, &samples))
		return false;
	if (!scope_is_part(scope)) {
		contents->namespaces = model->namespaces.len;
		contents->containers = model->containers.len;
	}
	if (!scope_is_narrow(scope) && !scope->choice) {
		contents->unmatched = model->info.unmatched_samples;
	} else if (loaded->chosen_event < loaded->events.len) {
		loaded->events.at[0] = loaded->events.at[loaded->chosen_event];
		loaded->events.at[0].samples = samples;
		loaded->events.len = 1;
		loaded->chosen_event = 0;
	}
	return true;
}

/* If they are not @known, they are null. */
static void add_counts(struct info_sheet *sheet, const struct stream_info *info,
		       const struct contents *contents, bool known)
{
	const struct {
		const char *name;
		u64 count;
	} counts[] = {
		{ "tasks", contents->tasks },
		{ "processes", contents->processes },
		{ "namespaces", contents->namespaces },
		{ "containers", contents->containers },
		{ "dumps", info->dumps },
		{ "lifecycle_events", info->events },
		{ "samples", contents->samples },
		{ "unmatched_samples", contents->unmatched },
		{ "lost_events", info->lost_events },
		{ "lost_samples", info->lost_samples },
		{ "lost_mappings", info->lost_mappings },
		{ "damaged_bytes", info->damaged_bytes },
		{ "unknown_records", info->unknown_records },
	};
	/* Each event has a line of its own, and their sum would mean nothing to a reader. */
	bool has_total = sheet->json || contents->sampled_events < 2;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (has_total || strcmp(counts[i].name, "samples") != 0)
			info_add(sheet, counts[i].name,
				 known ? CELL(NUMBER, counts[i].count) : CELL(NONE, 0));
}

static void add_json_lists(struct json *json, const struct loaded *loaded)
{
	json_open(json_line(json), "events", '[');
	vec_for_each(event, &loaded->events) {
		json_open(json, NULL, '{');
		json_text(json, "name", event->name);
		json_u64(json, "samples", event->samples);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json_line(json), "notes", '[');
	for (u32 i = 0; i < loaded->notes.entries.len; i++)
		json_text(json, NULL, intern_get(&loaded->notes, i));
	json_close(json, ']');
}

static struct error *add_loaded(struct info_sheet *sheet, struct loaded *loaded)
{
	struct contents contents = { 0 };

	if (!count(loaded, &contents))
		return error_oom();
	vec_for_each(event, &loaded->events) {
		contents.samples += event->samples;
		contents.sampled_events += !!event->samples;
	}
	add_origin(sheet, &loaded->model->info, loaded);
	add_times(sheet, loaded->model, loaded->window);
	add_counts(sheet, &loaded->model->info, &contents, true);
	if (sheet->json) {
		add_json_lists(&sheet->out, loaded);
		return NULL;
	}
	vec_for_each(event, &loaded->events) {
		info_add(sheet, "event", cell_text(event->name));
		buf_printf(sheet->out.buf, ": %llu samples", event->samples);
	}
	return NULL;
}

static void add_outline(struct info_sheet *sheet, const struct journal_summary *summary)
{
	const struct stream_info *info = &summary->outline->info;

	if (!summary->catalog.segments.len)
		return;
	add_origin(sheet, &summary->origin->info, NULL);
	add_times(sheet, summary->outline, (struct window){ info->first_time, info->last_time });
	if (!sheet->json) {
		info_add(sheet, "counts",
			 cell_text("need a selection: --since -1h, or for all --since start"));
		return;
	}
	add_counts(sheet, info, &(struct contents){ 0 }, false);
	info_add(sheet, "events", CELL(NONE, 0));
	info_add(sheet, "notes", CELL(NONE, 0));
}

/* Each of the two may be NULL. */
static struct error *print(const struct journal_summary *summary, struct loaded *loaded, bool json)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct info_sheet sheet = { .out.buf = &out.buf, .json = json };
	struct error *err = output_open(&out, NULL, 0);

	if (err)
		return err;
	if (json)
		json_open(&sheet.out, NULL, '{');
	if (summary)
		info_add_journal(&sheet, summary);
	if (summary && !json && summary->catalog.segments.len)
		buf_add_char(&out.buf, '\n');
	if (loaded)
		err = add_loaded(&sheet, loaded);
	else if (summary)
		add_outline(&sheet, summary);
	if (json)
		json_close(json_line(&sheet.out), '}');
	buf_add_char(&out.buf, '\n');
	return err ?: output_commit(&out);
}

static bool is_worth_reading(const struct load_options *from, const struct journal_summary *summary)
{
	if (!from->any_event || from->since || from->until || from->samples || from->event)
		return true;
	return summary->origin->info.first_time && summary->recorded <= LONGEST_COUNTED &&
	       summary->segment_bytes <= LARGEST_COUNTED;
}

static struct error *describe(const struct load_options *from, bool json)
{
	CLEANUP(journal_summary_deinit) struct journal_summary summary = { 0 };
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	struct error *err;

	if (!is_journal(from->input))
		return load(from, NULL, NULL, &loaded) ?: print(NULL, &loaded, json);
	err = journal_summary_read(&summary, from->input);
	if (!err && is_worth_reading(from, &summary))
		err = load(from, NULL, NULL, &loaded);
	return err ?: print(&summary, loaded.model ? &loaded : NULL, json);
}

static enum status run(int argc, char **argv)
{
	struct load_options from = { .input = DEFAULT_CAPTURE };
	bool json = false;
	struct cli_option options[] = {
		OPTIONS_INPUT(from),
		OPTIONS_SAMPLES(from),
		OPTIONS_NS(from),
		{ "json", 'J', .flag = &json },
	};

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	from.any_event = !from.ns && !from.pid && !from.name;
	return cli_finish(describe(&from, json));
}

const struct command info_command = {
	.name = "info",
	.summary = "a capture's origin, contents and lost records",
	.help = "Usage: nsdump info [OPTION]... [FILE]\n"
		"Say where an input came from, what it holds, and whether it is complete.\n"
		"With a selection, the times and the counts are those of what is selected.\n"
		"Of a journal: whether it is being recorded, what it covers and what it costs.\n"
		"Past an hour of recording, its records are counted only with a selection.\n"
		"\n" HELP_FILE(
			DEFAULT_CAPTURE) "      --samples FILE   join these samples to the capture\n"
					 "      --event NAME     the event whose unmatched samples are counted\n"
					 "      --json           JSON\n"
					 "\n" HELP_SELECTION "\n" HELP_NAMES "\n"
					 "Example:\n"
					 "  nsdump info -i nsdump.data --json | jq .lost_events\n",
	.run = run,
};
