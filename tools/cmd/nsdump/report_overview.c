// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report in one screen: containers, then functions, then what is missing. */
#include "base/text.h"
#include "cmd/common/grid.h"
#include "cmd/common/load_profile.h"
#include "cmd/common/terminal.h"
#include "cmd/nsdump/report.h"

/* The command and the next prompt, our first line, two tables' headings and three blank lines. */
#define FIXED_LINES 8

enum overview_column {
	OVERVIEW_SELF,
	OVERVIEW_TOTAL,
	OVERVIEW_WAIT,
	OVERVIEW_PLACE,
	OVERVIEW_NAME,
	OVERVIEW_FUNCTION,
};

struct overview {
	const struct report *report;
	struct hot_rows hot;
	struct buf text;
};

void report_add_amount(struct buf *buf, const struct report *report, u64 weight)
{
	double cores = report_in_cores(report) ? report_cores(report, weight) : 0;

	if (report_in_cores(report))
		buf_printf(buf, "%.*f", cores < 10 ? 3 : 2, cores);
	else
		buf_printf(buf, "%.1f%%",
			   100 * (double)weight / (double)report->profile->summary.weight);
}

static void add_head(struct overview *view, struct buf *buf)
{
	const struct report *report = view->report;
	const struct profile *profile = report->profile;
	u64 length = profile_span_recorded(report->span), idle = 0;
	struct buf *line = &view->text;

	vec_for_each(stack, &profile->stacks)
		idle += stack->idle ? stack->weight : 0;
	buf_printf(line, "%llu sample%s", profile->summary.samples,
		   profile->summary.samples == 1 ? "" : "s");
	if (profile_event_is_known(profile)) {
		buf_add_str(line, " of ");
		text_add_printable(line, profile->event);
	}
	if (length)
		buf_printf(line, " in %.1f s%s", (double)length / NSEC_PER_SEC,
			   report->span.unrecorded ? " of recording" : "");
	if (report_in_cores(report))
		buf_printf(line, ": %.2f %s %s",
			   report_cores(report, profile->summary.weight - idle),
			   profile_time_unit(profile),
			   profile_counts_waits(profile) && !profile->is_wall ? "waiting" : "busy");
	else
		buf_add_str(line, length ? ", of no known CPU time" : ", without times");
	/* Shares include it. As cores it would mislead, since not every machine samples all of it. */
	if (idle && !report_in_cores(report))
		buf_printf(line, "; %.1f%% idle",
			   100 * (double)idle / (double)profile->summary.weight);
	terminal_add_within(buf, buf_str(line), line->failed ? 0 : line->len, terminal_width());
	buf_add_str(buf, "\n\n");
}

static struct cell get_cell(void *context, size_t index, size_t column)
{
	struct overview *view = context;
	const struct hot_row *row = &view->hot.rows.at[index];
	struct buf *text = &view->text;

	text->len = 0;
	if (column == OVERVIEW_PLACE)
		profile_add_places(text, view->report->profile, row->stack->state);
	else if (column == OVERVIEW_WAIT)
		buf_add_str(text, wait_name(row->stack->wait));
	else if (column == OVERVIEW_NAME)
		buf_add_str(text, profile_task_name(row->stack));
	else if (column == OVERVIEW_FUNCTION)
		buf_printf(text, "%s%s", row->frame->function,
			   row->frame->kernel && row->frame->named ? " [k]" : "");
	else
		report_add_amount(text, view->report,
				  column == OVERVIEW_SELF ? row->self_weight : row->total_weight);
	return cell_text(buf_str(text));
}

static struct error *write_functions(struct overview *view, size_t most_rows, struct output *out)
{
	struct grid grid = { .get = get_cell, .context = view, .most_width = terminal_width() };
	struct error *err;

	view->hot.limit = most_rows;
	view->hot.busy_only = true;
	err = hot_rows_build(&view->hot, view->report->profile,
			     HOT_WAIT | HOT_PLACE | HOT_NAME | HOT_FILE | HOT_FUNCTION, false);
	while (grid.nr_rows < min(view->hot.rows.len, most_rows) &&
	       view->hot.rows.at[grid.nr_rows].self)
		grid.nr_rows++;
	if (err || !grid.nr_rows)
		return err;
	grid_add_column(&grid, OVERVIEW_SELF, "self", GRID_RIGHT);
	grid_add_column(&grid, OVERVIEW_TOTAL, "total", GRID_RIGHT);
	if (profile_counts_waits(view->report->profile))
		grid_add_column(&grid, OVERVIEW_WAIT, "wait", 0);
	grid_add_column(&grid, OVERVIEW_PLACE, "namespace", GRID_SHRINKS);
	grid_add_column(&grid, OVERVIEW_NAME, "name", GRID_SHRINKS);
	grid_add_column(&grid, OVERVIEW_FUNCTION, "function", GRID_SHRINKS);
	err = grid_write(&grid, out);
	buf_add_char(&out->buf, '\n');
	return err;
}

static size_t count_lines(const struct buf *buf)
{
	size_t count = 0;

	for (size_t i = 0; i < buf->len; i++)
		count += buf->data[i] == '\n';
	return count;
}

struct error *report_write_overview(const struct report *report, const struct usage *usage,
				    struct output *out)
{
	CLEANUP(buf_deinit) struct buf foot = { 0 };
	struct overview view = { .report = report };
	bool limited = report->limit != REPORT_NO_LIMIT;
	size_t room, places;
	struct error *err;

	load_profile_add_brief(report->profile->summary.samples ? &foot : &out->buf,
			       report->profile);
	if (!report->profile->summary.samples)
		return NULL;
	buf_add_str(&foot,
		    "--full lists every row and all that is missing; -g shows call trees.\n");
	room = terminal_height() - FIXED_LINES - count_lines(&foot);
	room -= min(report->head_lines, room / 2);
	places = limited ? max((size_t)report->limit, (size_t)1) : room / 2;
	add_head(&view, &out->buf);
	err = profile_counts_waits(report->profile) ?
		      report_write_waits(report, &places, out) :
		      report_write_chart(report, usage, &places, out);
	buf_add_str(&out->buf, places ? "\n" : "");
	err = err   ?:
		      write_functions(&view,
				      limited ? (size_t)report->limit : room - min(room, places),
				      out);
	buf_add(&out->buf, foot.data, foot.len);
	out->buf.failed |= foot.failed || view.text.failed;
	hot_rows_deinit(&view.hot);
	buf_deinit(&view.text);
	return err;
}
