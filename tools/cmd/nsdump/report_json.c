// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report --json. */
#include "capture/runtime_frame.h"
#include "cmd/common/cell.h"
#include "cmd/nsdump/report.h"
#include "model/moment.h"

static void add_share(struct json *json, const char *name, u64 part, u64 whole)
{
	if (whole)
		buf_printf(json_value(json, name), "%.4f", 100.0 * (double)part / (double)whole);
	else
		json_cell(json, name, CELL(NONE, 0));
}

static void add_place(struct json *json, const struct profile *profile, const struct hot_row *row)
{
	const struct task_state *state = row->stack->state;
	const struct container *container = model_container(profile->model, state);
	const struct pidns *ns = state->task->ns;
	bool apart = profile_place_apart(profile, state);
	bool placed = !apart && (!ns->inum || profile_pid_ns(state) == ns->inum);

	json_cell(json, "ns",
		  CELL_KNOWN(NUMBER, apart || row->several_ns ? 0 : profile_pid_ns(state)));
	json_cell(json, "ns_id", placed && !row->several_ns ? CELL(NUMBER, ns->id) : CELL(NONE, 0));
	json_cell(json, "level", placed ? CELL(NUMBER, ns->level) : CELL(NONE, 0));
	json_cell(json, "container", cell_text(container ? container_label(container) : NULL));
	json_cell(json, "container_id",
		  cell_text(container && !row->several_ids ? container->id : NULL));
	json_cell(json, "runtime", cell_text(container ? container->runtime : NULL));
	json_cell(json, "image",
		  cell_text(container && !row->several_images ? container->image : NULL));
}

static void add_ids(struct json *json, const struct task *task, bool of_thread)
{
	const struct task_id *inner = &task->ids[task->ns->level];
	bool known = task->ns->level || !(task->flags & NSD_TASK_NO_INNER);

	json_cell(json, of_thread ? "tid" : "pid",
		  CELL(SIGNED, of_thread ? task_tid(task) : task_pid(task)));
	json_cell(json, of_thread ? "vtid" : "vpid",
		  known ? CELL(SIGNED, of_thread ? inner->vtid : inner->vpid) : CELL(NONE, 0));
	json_open(json, of_thread ? "tids" : "ids", '[');
	for (const struct task_id *id = task->ids; id <= inner; id++)
		json_s64(json, NULL, of_thread ? id->vtid : id->vpid);
	json_close(json, ']');
}

static void add_average(struct json *json, const char *name, const struct report *report,
			bool applies, u64 weight)
{
	if (applies && report_in_cores(report))
		buf_printf(json_value(json, name), "%.6f", report_cores(report, weight));
	else
		json_cell(json, name, CELL(NONE, 0));
}

static void add_row(struct json *json, const struct report *report, const struct hot_row *row,
		    u32 keys)
{
	const struct profile *profile = report->profile;
	const struct profile_file *file = &profile->files.at[row->frame->file];
	bool has_waits = profile_counts_waits(profile);

	json_u64(json, "self", row->self);
	json_u64(json, "total", row->total);
	add_share(json, "self_percent", row->self_weight, profile->summary.weight);
	add_share(json, "total_percent", row->total_weight, profile->summary.weight);
	json_u64(json, "self_period", row->self_weight);
	json_u64(json, "total_period", row->total_weight);
	add_average(json, "self_cores", report, !has_waits, row->self_weight);
	add_average(json, "total_cores", report, !has_waits, row->total_weight);
	if (has_waits) {
		add_average(json, "self_threads", report, true, row->self_weight);
		add_average(json, "total_threads", report, true, row->total_weight);
	}
	if (keys & HOT_WAIT)
		json_text(json, "wait", wait_name(row->stack->wait));
	json_bool(json, "idle", row->stack->idle);
	if (keys & HOT_PLACE)
		add_place(json, profile, row);
	if (keys & HOT_PROCESS)
		add_ids(json, row->stack->state->task, false);
	if (keys & HOT_THREAD)
		add_ids(json, row->stack->state->task, true);
	if (keys & HOT_NAME)
		json_cell(json, "name", cell_text(profile_task_name(row->stack)));
	if (keys & HOT_FILE) {
		json_cell(json, "file", cell_text(file->path));
		json_cell(json, "build_id", cell_text(file->build_id));
		json_bool(json, "unverified", file->unverified);
	}
	if (keys & HOT_FUNCTION) {
		json_cell(json, "function", cell_text(row->frame->function));
		json_bool(json, "named", row->frame->named);
		json_cell(json, "language", cell_text(language_name(row->frame->language)));
	}
	if (keys & HOT_LINE) {
		json_cell(json, "source", cell_text(row->frame->line ? row->frame->source : NULL));
		json_cell(json, "line", CELL_KNOWN(NUMBER, row->frame->line));
	}
}

static void add_file(struct json *json, const struct profile_file *file)
{
	json_cell(json, "path", cell_text(file->path));
	json_cell(json, "build_id", cell_text(file->build_id));
	json_cell(json, "origin", cell_text(file->origin));
	json_bool(json, "unverified", file->unverified);
	json_u64(json, "samples", file->samples);
	json_u64(json, "unnamed_samples", file->unnamed_samples);
	json_u64(json, "unnamed_frames", file->unnamed_frames);
	json_cell(json, "miss", cell_text(file->miss ? profile_miss_name(file->miss) : NULL));
	json_cell(json, "reason", cell_text(file->reason));
	json_cell(json, "cure", cell_text(file->cure));
}

static void add_totals(struct json *json, const struct profile *profile)
{
	const struct profile_summary *summary = &profile->summary;

	json_cell(json, "event", cell_text(profile->event));
	json_u64(json, "samples", summary->samples);
	json_u64(json, "period", summary->weight);
	if (profile_counts_waits(profile))
		json_u64(json, "hidden_period", summary->hidden_weight);
	json_u64(json, "lost_samples", profile->model->info.lost_samples);
	json_u64(json, "idle_samples", summary->idle);
	json_u64(json, "unmatched_samples", summary->unmatched);
	json_u64(json, "named_samples", summary->named);
	add_share(json, "named_percent", summary->named, summary->samples);
	json_u64(json, "unverified_samples", summary->unverified);
	json_cell(json, "whole_samples",
		  summary->with_stack ? CELL(NUMBER, summary->whole) : CELL(NONE, 0));
	if (summary->with_stack)
		add_share(json, "whole_percent", summary->whole, summary->with_stack);
	else
		json_cell(json, "whole_percent", CELL(NONE, 0));
	json_u64(json, "cut_samples", summary->with_stack - summary->whole);
	json_u64(json, "degraded_samples", summary->degraded);
	json_u64(json, "runtime_lost_samples", summary->runtime_lost);
	json_u64(json, "inferred_samples", summary->inferred);
	json_u64(json, "undescribed_samples", summary->undescribed);
	json_u64(json, "frames", summary->frames);
	json_u64(json, "named_frames", summary->named_frames);
}

struct report_json {
	const struct report *report;
	struct output *out;
	struct json json;
};

static struct error *add_rows(struct report_json *writer)
{
	const struct report *report = writer->report;
	struct json *json = &writer->json;
	struct error *err = NULL;

	json_open(json_line(json), "rows", '[');
	for (size_t i = 0; i < report->nr_rows && !err; i++) {
		json_open(json_line(json), NULL, '{');
		add_row(json, report, &report->rows[i], report->sort.set);
		json_close(json, '}');
		err = output_drain(writer->out);
	}
	json_close(json, ']');
	return err;
}

static struct error *add_call(void *context, const struct call_node *node)
{
	struct report_json *writer = context;

	json_open(json_line(&writer->json), NULL, '{');
	json_u64(&writer->json, "depth", node->depth);
	add_row(&writer->json, writer->report, &node->row, report_call_keys(writer->report, node));
	json_close(&writer->json, '}');
	return output_drain(writer->out);
}

/* A list, since readers of JSON refuse what is nested as deeply as a stack can be. */
static struct error *add_calls(struct report_json *writer)
{
	struct error *err;
	u64 left_out;

	json_open(json_line(&writer->json), "calls", '[');
	err = report_walk_calls(writer->report, add_call, writer, &left_out);
	json_close(&writer->json, ']');
	json_u64(json_line(&writer->json), "hidden_branches", left_out);
	return err;
}

struct error *report_write_json(const struct report *report, struct output *out)
{
	struct report_json writer = { .report = report, .out = out, .json = { .buf = &out->buf } };
	const struct profile *profile = report->profile;
	struct json *json = &writer.json;
	struct error *err;

	json_open(json, NULL, '{');
	report_add_slowed_json(json, report);
	add_totals(json, profile);
	json_cell(json, "duration", CELL_KNOWN(NUMBER, profile_span_length(report->span)));
	json_cell(json, "recorded_duration",
		  CELL_KNOWN(NUMBER, profile_span_recorded(report->span)));
	gaps_add_json(json, profile->model, scope_window(profile->model, &profile->scope));
	err = report->trees ? add_calls(&writer) : add_rows(&writer);
	json_open(json_line(json), "files", '[');
	for (size_t i = 0; i < profile->files.len && !err; i++) {
		json_open(json_line(json), NULL, '{');
		add_file(json, &profile->files.at[i]);
		json_close(json, '}');
		err = output_drain(out);
	}
	json_close(json, ']');
	json_finish(json);
	return err;
}
