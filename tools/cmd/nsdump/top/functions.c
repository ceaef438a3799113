// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of one process's functions, and of the callers of one of those. */
#include <string.h>

#include "base/hash.h"
#include "cmd/nsdump/top/rows.h"
#include "profile/calls.h"

struct function_rows {
	struct top_sheet *sheet;
	const struct top_interval *interval;
	const struct top_view *view;
	u64 of_function; /* the weight with the function on the stack whose callers these are */
};

static bool is_of_process(void *context, const struct profile_stack *stack)
{
	const struct function_rows *rows = context;

	return !stack->idle && rows_process_key(stack->state->task->leader) == rows->view->process;
}

static void add_function(const struct function_rows *rows, struct sheet_row *row,
			 const struct profile_frame *frame)
{
	const char *path = rows->interval->profile->files.at[frame->file].path;
	struct top_sheet *sheet = rows->sheet;

	row->function = frame->function;
	row->key = hash_bytes(path, strlen(path),
			      hash_bytes(frame->function, strlen(frame->function), row->key));
	buf_add_str(&sheet->cell, frame->function);
	row->title = sheet_put(sheet, row, 0);
	buf_add_str(&sheet->cell, path);
	sheet_put(sheet, row, 0);
	sheet_add_row(sheet, row);
}

static struct error *fill_functions(struct function_rows *rows)
{
	static const struct sheet_column columns[] = {
		{ "FUNCTION", SHEET_TEXT, 0, 50 },
		{ "FILE", SHEET_TEXT },
	};
	const struct top_settings *settings = &rows->interval->window->settings;
	struct sheet_column *column = rows->sheet->columns;
	CLEANUP(hot_rows_deinit) struct hot_rows hot = { 0 };
	struct error *err = hot_rows_build(&hot, rows->interval->profile,
					   HOT_WAIT | HOT_PROCESS | HOT_FILE | HOT_FUNCTION, false);

	*column++ = (struct sheet_column){ .title = settings->measure == TOP_EVENTS ? "SELF/S" :
										      "SELF%",
					   .kind = SHEET_AMOUNT,
					   .least_width = 6 };
	*column++ = (struct sheet_column){ .title = settings->measure == TOP_EVENTS ? "TOTAL/S" :
										      "TOTAL%",
					   .kind = SHEET_AMOUNT };
	if (top_shows_waits(settings))
		*column++ = (struct sheet_column){ .title = "WAIT", .kind = SHEET_TEXT };
	memcpy(column, columns, sizeof(columns));
	vec_for_each(it, &hot.rows) {
		struct sheet_row row = { .key = it->stack->wait };

		if (err || !is_of_process(rows, it->stack))
			continue;
		rows_put_amount(rows->sheet, &row, rows->interval, it->self_weight);
		rows_put_amount(rows->sheet, &row, rows->interval, it->total_weight);
		if (top_shows_waits(settings)) {
			buf_add_str(&rows->sheet->cell, wait_name(it->stack->wait));
			sheet_put(rows->sheet, &row, 0);
		}
		add_function(rows, &row, it->frame);
	}
	return err;
}

static struct error *add_caller(void *context, const struct call_node *node)
{
	struct function_rows *rows = context;
	u64 weight = node->row.total_weight;
	struct sheet_row row = { 0 };

	if (!node->depth) {
		rows->of_function = weight;
		return NULL;
	}
	rows_put_amount(rows->sheet, &row, rows->interval, weight);
	buf_printf(&rows->sheet->cell, "%.1f", 100.0 * (double)weight / (double)rows->of_function);
	sheet_put(rows->sheet, &row, weight);
	add_function(rows, &row, node->row.frame);
	return NULL;
}

static struct error *fill_callers(struct function_rows *rows)
{
	static const struct sheet_column columns[] = {
		{ "SHARE%", SHEET_AMOUNT },
		{ "CALLER", SHEET_TEXT, 0, 50 },
		{ "FILE", SHEET_TEXT },
	};
	struct call_query query = { .keys = HOT_FUNCTION,
				    .callers_of = rows->view->function,
				    .most_depth = 1,
				    .wants = is_of_process,
				    .visit = add_caller,
				    .context = rows };

	rows->sheet->columns[0] = rows_amount_column(rows->interval);
	memcpy(rows->sheet->columns + 1, columns, sizeof(columns));
	return calls_walk(rows->interval->profile, &query, NULL);
}

struct error *rows_make_functions(struct top_sheet *sheet, const struct top_interval *interval,
				  const struct top_view *view)
{
	struct function_rows rows = { .sheet = sheet, .interval = interval, .view = view };
	struct error *err =
		view->level == TOP_CALLERS ? fill_callers(&rows) : fill_functions(&rows);

	return err ?: sheet->failed ? error_oom() : NULL;
}
