// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report as a table. */
#include <string.h>

#include "base/text.h"
#include "cmd/common/columns.h"
#include "cmd/common/load_profile.h"
#include "cmd/nsdump/report.h"

struct report_row {
	const struct report *report;
	const struct hot_row *hot;
	struct buf text;
};

static struct cell share(struct report_row *row, u64 period)
{
	buf_printf(&row->text, "%.2f%%",
		   100.0 * (double)period / (double)row->report->profile->summary.weight);
	return cell_text(buf_str(&row->text));
}

static struct cell place(struct report_row *row)
{
	const struct profile *profile = row->report->profile;
	const struct task_state *state = row->hot->stack->state;
	u32 count = profile_nr_places(profile, state);

	for (u32 i = count > 1; i < count; i++) {
		profile_add_place(&row->text, profile, state, i);
		buf_add_str(&row->text, i + 1 < count ? "/" : "");
	}
	return cell_text(buf_str(&row->text));
}

static struct cell file(struct report_row *row)
{
	const struct profile_file *file = &row->report->profile->files.at[row->hot->frame->file];
	const char *base = file->path[0] == '/' ? strrchr(file->path, '/') + 1 : file->path;

	buf_printf(&row->text, "%s%s", base, file->unverified ? " (unverified)" : "");
	return cell_text(buf_str(&row->text));
}

static struct cell line(struct report_row *row)
{
	if (row->hot->frame->line)
		buf_printf(&row->text, "%s:%u", row->hot->frame->source, row->hot->frame->line);
	return cell_text(buf_str(&row->text));
}

static struct cell inner_id(const struct task *task, s32 id)
{
	return task->flags & NSD_TASK_NO_INNER && !task->ns->level ? CELL(NONE, 0) :
								     CELL(SIGNED, id);
}

/* clang-format off */
#define COLUMNS(C) \
	C(self, true, "", share(row, row->hot->self_weight)) \
	C(total, true, "", share(row, row->hot->total_weight)) \
	C(samples, true, "", CELL(NUMBER, row->hot->self)) \
	C(cpu, false, "", cell_text(row->hot->stack->idle ? "[idle]" : "busy")) \
	C(namespace, false, "", place(row)) \
	C(pid, true, "", CELL(SIGNED, task_pid(task))) \
	C(vpid, true, "", inner_id(task, task->ids[task->ns->level].vpid)) \
	C(tid, true, "", CELL(SIGNED, task_tid(task))) \
	C(vtid, true, "", inner_id(task, task->ids[task->ns->level].vtid)) \
	C(name, false, "", cell_text(profile_task_name(row->hot->stack))) \
	C(file, false, "", file(row)) \
	C(function, false, "", cell_text(row->hot->frame->function)) \
	C(line, false, "", line(row))
/* clang-format on */

static const struct column all[] = { COLUMNS(COLUMN_ENTRY) };

enum {
	COLUMNS(COLUMN_NUMBER)
};

static struct cell get_cell(void *context, size_t column)
{
	struct report_row *row = context;
	const struct task *task = row->hot->stack->state->task;

	row->text.len = 0;
	switch (column) {
		COLUMNS(COLUMN_CASE)
	default:
		return CELL(NONE, 0);
	}
}

static const char *columns_of(u32 key)
{
	static const char *const names[] = { "namespace", "pid,vpid", "tid,vtid", "name",
					     "file",	  "function", "line" };

	return names[__builtin_ctz(key)];
}

static struct error *write_table(const struct report *report)
{
	struct columns columns = { .all = all, .count = ARRAY_SIZE(all), .get = get_cell };
	CLEANUP(buf_deinit) struct buf chosen = { 0 };
	struct report_row row = { .report = report };
	struct error *err;

	buf_add_str(&chosen, "self,total,samples");
	/* No other column would tell the rows of idle CPUs from the rest. */
	if (report->profile->summary.idle && !(report->keys & (HOT_PLACE | HOT_NAME)))
		buf_add_str(&chosen, ",cpu");
	for (u32 i = 0; i < report->nr_keys; i++)
		buf_printf(&chosen, ",%s", columns_of(report->order[i]));
	columns.defaults = buf_str(&chosen);
	err = chosen.failed ? error_oom() : columns_begin(&columns, &(struct columns_options){ 0 });
	for (size_t i = 0; i < report->nr_rows && !err; i++) {
		row.hot = &report->rows[i];
		err = columns_add_row(&columns, &row);
	}
	err = err ?: columns_finish(&columns);
	columns_deinit(&columns);
	buf_deinit(&row.text);
	return err;
}

struct error *report_write_text(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct error *err = report->nr_rows ? write_table(report) : NULL;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (report->hidden_rows)
		buf_printf(&text, "(%zu more)\n", report->hidden_rows);
	if (report->nr_rows)
		buf_add_char(&text, '\n');
	if (profile->summary.samples && profile->event[0]) {
		buf_add_str(&text, "Event ");
		text_add_printable(&text, profile->event);
		if (profile->frequency)
			buf_printf(&text, " at %llu Hz", profile->frequency);
		if (profile->periods_vary)
			buf_add_str(&text, ", weighed by period");
		buf_printf(&text, "; idle samples: %llu.\n", profile->summary.idle);
	}
	load_profile_add_summary(&text, profile);
	if (err || text.failed)
		return err ?: error_oom();
	return write_all(STDOUT_FILENO, "standard output", text.data, text.len);
}
