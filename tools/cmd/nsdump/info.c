// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump info: what an input is, what it holds, and what it lost. */
#include "base/output.h"
#include "base/times.h"
#include "cmd/common/cell.h"
#include "cmd/common/load.h"

#define LABEL_WIDTH 18

struct sheet {
	struct json out; /* as text, only its buffer is used */
	bool json;
};

static void add(struct sheet *sheet, const char *name, struct cell cell)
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

static void add_origin(struct sheet *sheet, const struct loaded *loaded)
{
	const struct model *model = loaded->model;
	const struct stream_info *info = &model->info;
	struct window window = loaded->window;
	CLEANUP(buf_deinit) struct buf date = { 0 };

	if (info->flags & NSD_STREAM_HAS_REALTIME)
		times_add_iso(&date, model_to_clock(model, NSD_CLOCK_REALTIME, window.since));
	add(sheet, "source", cell_text(source_kind_name(info->source)));
	add(sheet, "complete", CELL(BOOL, model_complete(model)));
	add(sheet, "follows", CELL(BOOL, !!(info->flags & NSD_STREAM_FOLLOW)));
	add(sheet, "scoped", CELL(BOOL, !!(info->flags & NSD_STREAM_SCOPED)));
	add(sheet, "selected", CELL(BOOL, scope_is_part(&loaded->scope)));
	add(sheet, "producer", cell_text(info->producer));
	add(sheet, "hostname", cell_text(info->hostname));
	add(sheet, "kernel", cell_text(info->kernel_release));
	add(sheet, "arch", cell_text(info->arch));
	add(sheet, "boot_id", cell_text(info->boot_id));
	add(sheet, "clock", cell_text(clock_name(info->clock)));
	add(sheet, "date", cell_text(buf_str(&date)));
	add(sheet, "start_time", CELL(TIME, window.since));
	add(sheet, "end_time", CELL(TIME, window.until));
	add(sheet, "duration", CELL(TIME, window.until - window.since));
}

struct contents {
	u64 tasks, processes, namespaces, containers, unmatched;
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

static void add_counts(struct sheet *sheet, const struct loaded *loaded,
		       const struct contents *contents)
{
	const struct stream_info *info = &loaded->model->info;
	u64 samples = 0;

	vec_for_each(event, &loaded->events)
		samples += event->samples;
	add(sheet, "tasks", CELL(NUMBER, contents->tasks));
	add(sheet, "processes", CELL(NUMBER, contents->processes));
	add(sheet, "namespaces", CELL(NUMBER, contents->namespaces));
	add(sheet, "containers", CELL(NUMBER, contents->containers));
	add(sheet, "dumps", CELL(NUMBER, info->dumps));
	add(sheet, "lifecycle_events", CELL(NUMBER, info->events));
	add(sheet, "samples", CELL(NUMBER, samples));
	add(sheet, "unmatched_samples", CELL(NUMBER, contents->unmatched));
	add(sheet, "lost_events", CELL(NUMBER, info->lost_events));
	add(sheet, "lost_samples", CELL(NUMBER, info->lost_samples));
	add(sheet, "lost_mappings", CELL(NUMBER, info->lost_mappings));
	add(sheet, "damaged_bytes", CELL(NUMBER, info->damaged_bytes));
	add(sheet, "unknown_records", CELL(NUMBER, info->unknown_records));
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
	json_close(json_line(json), '}');
}

static struct error *print(struct loaded *loaded, bool json)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct sheet sheet = { .out.buf = &out.buf, .json = json };
	struct contents contents = { 0 };
	struct error *err = count(loaded, &contents) ? output_open(&out, NULL, 0) : error_oom();

	if (err)
		return err;
	if (json)
		json_open(&sheet.out, NULL, '{');
	add_origin(&sheet, loaded);
	add_counts(&sheet, loaded, &contents);
	if (json) {
		add_json_lists(&sheet.out, loaded);
	} else {
		vec_for_each(event, &loaded->events) {
			add(&sheet, "event", cell_text(event->name));
			buf_printf(&out.buf, ": %llu samples", event->samples);
		}
	}
	buf_add_char(&out.buf, '\n');
	return output_commit(&out);
}

static enum status run(int argc, char **argv)
{
	struct load_options from = { .input = DEFAULT_CAPTURE };
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	bool json = false;
	struct cli_option options[] = {
		OPTIONS_INPUT(from),
		OPTIONS_SAMPLES(from),
		OPTIONS_NS(from),
		{ "json", 'J', .flag = &json },
	};

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	from.any_event = !from.ns && !from.pid && !from.name;
	return cli_finish(load(&from, NULL, NULL, &loaded) ?: print(&loaded, json));
}

const struct command info_command = {
	.name = "info",
	.summary = "a capture's origin, contents and lost records",
	.help = "Usage: nsdump info [OPTION]... [FILE]\n"
		"Say where an input came from, what it holds, and whether it is complete.\n"
		"With a selection, the times and the counts are those of what is selected.\n"
		"\n"
		"  -i, --input FILE     a capture, perf.data, perf script text or LTTng trace;\n"
		"                       - is standard input (default: " DEFAULT_CAPTURE ")\n"
		"      --samples FILE   join these samples to the capture\n"
		"      --event NAME     the event whose unmatched samples are counted\n"
		"      --json           JSON\n"
		"\n" HELP_SELECTION "\n" HELP_NAMES "\n"
		"Example:\n"
		"  nsdump info -i nsdump.data --json | jq .lost_events\n",
	.run = run,
};
