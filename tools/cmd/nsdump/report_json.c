// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report --json. */
#include "base/output.h"
#include "cmd/common/cell.h"
#include "cmd/nsdump/report.h"

static void add_field(struct buf *buf, const char *name, struct cell cell)
{
	bool first = buf->len && buf->data[buf->len - 1] == '{';

	buf_printf(buf, "%s\"%s\": ", first ? "" : ", ", name);
	cell_add_json(buf, cell);
}

static void add_share(struct buf *buf, const char *name, u64 part, u64 whole)
{
	if (whole)
		buf_printf(buf, ", \"%s\": %.4f", name, 100.0 * (double)part / (double)whole);
	else
		add_field(buf, name, CELL(NONE, 0));
}

static void add_place(struct buf *buf, const struct profile *profile, const struct hot_row *row)
{
	const struct task_state *state = row->stack->state;
	const struct container *container = model_container(profile->model, state);
	const struct pidns *ns = state->task->ns;
	bool apart = profile_place_apart(profile, state);
	bool placed = !apart && (!ns->inum || profile_pid_ns(state) == ns->inum);

	add_field(buf, "ns",
		  CELL_KNOWN(NUMBER, apart || row->several_ns ? 0 : profile_pid_ns(state)));
	add_field(buf, "ns_id", placed && !row->several_ns ? CELL(NUMBER, ns->id) : CELL(NONE, 0));
	add_field(buf, "level", placed ? CELL(NUMBER, ns->level) : CELL(NONE, 0));
	add_field(buf, "container", cell_text(container ? container_label(container) : NULL));
	add_field(buf, "container_id",
		  cell_text(container && !row->several_ids ? container->id : NULL));
}

static void add_ids(struct buf *buf, const struct task *task, bool of_thread)
{
	const struct task_id *inner = &task->ids[task->ns->level];
	bool known = task->ns->level || !(task->flags & NSD_TASK_NO_INNER);

	add_field(buf, of_thread ? "tid" : "pid",
		  CELL(SIGNED, of_thread ? task_tid(task) : task_pid(task)));
	add_field(buf, of_thread ? "vtid" : "vpid",
		  known ? CELL(SIGNED, of_thread ? inner->vtid : inner->vpid) : CELL(NONE, 0));
	buf_add_str(buf, of_thread ? ", \"tids\": [" : ", \"ids\": [");
	for (const struct task_id *id = task->ids; id <= inner; id++)
		buf_printf(buf, "%d%s", of_thread ? id->vtid : id->vpid, id < inner ? ", " : "]");
}

static void add_row(struct buf *buf, const struct report *report, const struct hot_row *row)
{
	const struct profile *profile = report->profile;
	const struct profile_file *file = &profile->files.at[row->frame->file];

	add_field(buf, "self", CELL(NUMBER, row->self));
	add_field(buf, "total", CELL(NUMBER, row->total));
	add_share(buf, "self_percent", row->self_period, profile->summary.period);
	add_share(buf, "total_percent", row->total_period, profile->summary.period);
	add_field(buf, "self_period", CELL(NUMBER, row->self_period));
	add_field(buf, "total_period", CELL(NUMBER, row->total_period));
	add_field(buf, "idle", CELL(BOOL, row->stack->idle));
	if (report->keys & HOT_PLACE)
		add_place(buf, profile, row);
	if (report->keys & HOT_PROCESS)
		add_ids(buf, row->stack->state->task, false);
	if (report->keys & HOT_THREAD)
		add_ids(buf, row->stack->state->task, true);
	if (report->keys & HOT_NAME)
		add_field(buf, "name", cell_text(profile_task_name(row->stack)));
	if (report->keys & HOT_FILE) {
		add_field(buf, "file", cell_text(file->path));
		add_field(buf, "build_id", cell_text(file->build_id));
		add_field(buf, "unverified", CELL(BOOL, file->unverified));
	}
	if (report->keys & HOT_FUNCTION) {
		add_field(buf, "function", cell_text(row->frame->function));
		add_field(buf, "named", CELL(BOOL, row->frame->named));
	}
	if (report->keys & HOT_LINE) {
		add_field(buf, "source", cell_text(row->frame->line ? row->frame->source : NULL));
		add_field(buf, "line", CELL_KNOWN(NUMBER, row->frame->line));
	}
}

static void add_file(struct buf *buf, const struct profile_file *file)
{
	add_field(buf, "path", cell_text(file->path));
	add_field(buf, "build_id", cell_text(file->build_id));
	add_field(buf, "origin", cell_text(file->origin));
	add_field(buf, "unverified", CELL(BOOL, file->unverified));
	add_field(buf, "samples", CELL(NUMBER, file->samples));
	add_field(buf, "unnamed_samples", CELL(NUMBER, file->unnamed_samples));
	add_field(buf, "unnamed_frames", CELL(NUMBER, file->unnamed_frames));
	add_field(buf, "miss", cell_text(file->miss ? profile_miss_name(file->miss) : NULL));
	add_field(buf, "reason", cell_text(file->reason));
	add_field(buf, "cure", cell_text(file->cure));
}

static void add_totals(struct buf *buf, const struct profile *profile)
{
	const struct profile_summary *summary = &profile->summary;

	add_field(buf, "event", cell_text(profile->event));
	add_field(buf, "samples", CELL(NUMBER, summary->samples));
	add_field(buf, "period", CELL(NUMBER, summary->period));
	add_field(buf, "lost_samples", CELL(NUMBER, profile->model->info.lost_samples));
	add_field(buf, "idle_samples", CELL(NUMBER, summary->idle));
	add_field(buf, "unmatched_samples", CELL(NUMBER, summary->unmatched));
	add_field(buf, "named_samples", CELL(NUMBER, summary->named));
	add_share(buf, "named_percent", summary->named, summary->samples);
	add_field(buf, "unverified_samples", CELL(NUMBER, summary->unverified));
	add_field(buf, "cut_samples", CELL(NUMBER, summary->cut));
	add_field(buf, "frames", CELL(NUMBER, summary->frames));
	add_field(buf, "named_frames", CELL(NUMBER, summary->named_frames));
}

struct error *report_write_json(const struct report *report)
{
	const struct profile *profile = report->profile;
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error *err = output_open(&out, NULL, 0);

	buf_add_char(&out.buf, '{');
	add_totals(&out.buf, profile);
	buf_add_str(&out.buf, ",\n\"rows\": [");
	for (size_t i = 0; i < report->nr_rows && !err; i++) {
		buf_add_str(&out.buf, i ? ",\n{" : "\n{");
		add_row(&out.buf, report, &report->rows[i]);
		buf_add_char(&out.buf, '}');
		err = output_drain(&out);
	}
	buf_add_str(&out.buf, "],\n\"files\": [");
	for (size_t i = 0; i < profile->files.len && !err; i++) {
		buf_add_str(&out.buf, i ? ",\n{" : "\n{");
		add_file(&out.buf, &profile->files.at[i]);
		buf_add_char(&out.buf, '}');
		err = output_drain(&out);
	}
	buf_add_str(&out.buf, "]}\n");
	return err ?: output_commit(&out);
}
