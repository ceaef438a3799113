// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report as a table. */
#include <string.h>

#include "base/text.h"
#include "cmd/common/columns.h"
#include "cmd/common/grid.h"
#include "cmd/common/load_profile.h"
#include "cmd/nsdump/report.h"

struct report_row {
	const struct report *report;
	const struct hot_row *hot;
	struct buf text;
};

static struct cell share(struct report_row *row, u64 period)
{
	/* Shares of all waiting would depend on how many threads are idle. */
	if (profile_counts_waits(row->report->profile))
		report_add_amount(&row->text, row->report, period);
	else
		buf_printf(&row->text, "%.2f%%",
			   100.0 * (double)period / (double)row->report->profile->summary.weight);
	return cell_text(buf_str(&row->text));
}

static struct cell place(struct report_row *row)
{
	profile_add_places(&row->text, row->report->profile, row->hot->stack->state);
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
	C(line, false, "", line(row)) \
	C(wait, false, "", cell_text(wait_name(row->hot->stack->wait)))
/* clang-format on */

static const struct column all[] = { COLUMNS(COLUMN_ENTRY) };

enum {
	COLUMNS(COLUMN_NUMBER)
};

static struct cell cell_of(struct report_row *row, size_t column)
{
	const struct task *task = row->hot->stack->state->task;

	row->text.len = 0;
	switch (column) {
		COLUMNS(COLUMN_CASE)
	default:
		return CELL(NONE, 0);
	}
}

/* The columns of each key, by the number of its bit. */
static const struct {
	size_t first, last;
} key_columns[HOT_KEYS] = {
	{ COLUMN_namespace, COLUMN_namespace },
	{ COLUMN_pid, COLUMN_vpid },
	{ COLUMN_tid, COLUMN_vtid },
	{ COLUMN_name, COLUMN_name },
	{ COLUMN_file, COLUMN_file },
	{ COLUMN_function, COLUMN_function },
	{ COLUMN_line, COLUMN_line },
	{ COLUMN_wait, COLUMN_wait },
};

void report_add_label(struct buf *buf, const struct report *report, const struct hot_row *hot,
		      u32 keys)
{
	struct report_row row = { .report = report, .hot = hot };

	for (u32 i = 0; i < report->sort.count; i++) {
		int bit = __builtin_ctz(report->sort.order[i]);

		if (!(keys & report->sort.order[i]))
			continue;
		for (size_t j = key_columns[bit].first; j <= key_columns[bit].last; j++) {
			buf_add_str(buf, buf->len ? "  " : "");
			if (all[j].numeric)
				buf_printf(buf, "%s ", all[j].name);
			cell_add_text(buf, cell_of(&row, j));
		}
	}
	buf->failed |= row.text.failed;
	buf_deinit(&row.text);
}

static struct cell get_cell(void *context, size_t index, size_t column)
{
	struct report_row *row = context;

	row->hot = &row->report->rows[index];
	return cell_of(row, column);
}

static void choose(struct grid *grid, size_t first, size_t last)
{
	for (size_t i = first; i <= last; i++)
		grid_add_column(grid, i, all[i].name, all[i].numeric ? GRID_RIGHT : 0);
}

static struct error *write_table(const struct report *report, struct output *out)
{
	struct report_row row = { .report = report };
	struct grid grid = { .nr_rows = report->nr_rows, .get = get_cell, .context = &row };
	struct error *err;

	choose(&grid, COLUMN_self, COLUMN_samples);
	/* No other column would tell the rows of idle CPUs from the rest. */
	if (report->profile->summary.idle && !(report->sort.set & (HOT_PLACE | HOT_NAME)))
		choose(&grid, COLUMN_cpu, COLUMN_cpu);
	for (u32 i = 0; i < report->sort.count; i++) {
		int bit = __builtin_ctz(report->sort.order[i]);

		choose(&grid, key_columns[bit].first, key_columns[bit].last);
	}
	err = grid_write(&grid, out);
	out->buf.failed |= row.text.failed;
	buf_deinit(&row.text);
	return err;
}

struct error *report_write_text(const struct report *report, struct output *out)
{
	const struct profile *profile = report->profile;
	struct error *err = report->nr_rows ? write_table(report, out) : NULL;
	struct buf *text = &out->buf;

	if (report->hidden_rows)
		buf_printf(text, "(%zu more)\n", report->hidden_rows);
	if (report->nr_rows)
		buf_add_char(text, '\n');
	if (profile->summary.samples && profile_counts_waits(profile)) {
		buf_printf(text, "Event %s, in threads on average over %.1f s.\n", profile->event,
			   (double)profile_span_recorded(report->span) / NSEC_PER_SEC);
	} else if (profile->summary.samples && profile->event[0]) {
		buf_add_str(text, "Event ");
		text_add_printable(text, profile->event);
		if (profile->frequency)
			buf_printf(text, " at %llu Hz", profile->frequency);
		if (profile->periods_vary)
			buf_add_str(text, ", weighed by period");
		buf_printf(text, "; idle samples: %llu.\n", profile->summary.idle);
	}
	load_profile_add_summary(text, profile);
	return err;
}
