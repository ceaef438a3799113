// SPDX-License-Identifier: GPL-2.0-or-later
/* The overview's table of containers, each with a chart over time. */
#include <time.h>

#include "cmd/common/grid.h"
#include "cmd/common/terminal.h"
#include "cmd/nsdump/report.h"

#define LEVELS 8
#define MOST_WIDTH 60
/* A busy CPU takes this many samples in a slice, or whole samples would make it look uneven. */
#define SAMPLES_IN_SLICE 10
/* Seconds on a wall clock are too coarse for a shorter span, and need a date in a longer one. */
#define LEAST_FOR_WALL_CLOCK (30 * NSEC_PER_SEC)
#define DAY (86400 * NSEC_PER_SEC)

enum chart_column {
	CHART_AMOUNT,
	CHART_PEAK,
	CHART_PEAK_TIME,
	CHART_PLACE,
	CHART_BARS,
};

struct chart_place {
	const struct task_state *state; /* one of its tasks' */
	u64 weight;
	u32 number;
};

struct place_chart {
	const struct report *report;
	VEC(struct chart_place) places; /* without the idle CPUs, heaviest first */
	size_t nr_rows; /* if there are more places, the last row is all the others */
	size_t width;
	struct usage_chart chart;
	double least_top; /* the weight in a slice that fills a bar, unless the row has more */
	struct buf text, axis;
	bool shows_gap;
};

static void place_chart_deinit(struct place_chart *view)
{
	vec_deinit(&view->places);
	table_deinit(&view->chart.row_of_state);
	free(view->chart.weights);
	buf_deinit(&view->text);
	buf_deinit(&view->axis);
}

static int compare_places(const void *left, const void *right)
{
	const struct chart_place *a = left, *b = right;

	return compare(b->weight, a->weight) ?: compare(a->number, b->number);
}

static struct error *find_places(struct place_chart *view, size_t most_rows)
{
	CLEANUP(hot_numbers_deinit) struct hot_numbers numbers = { 0 };
	const struct profile *profile = view->report->profile;
	AUTO_FREE size_t *row_of = calloc(profile->stacks.len + 1, sizeof(*row_of));
	struct error *err = row_of ? hot_numbers_build(&numbers, profile, HOT_PLACE) : error_oom();

	if (err)
		return err;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct chart_place place = { .state = numbers.stacks[i].state,
					     .number = numbers.of_stack[i] };

		if (place.number == view->places.len && !vec_push(&view->places, place))
			return error_oom();
		if (!numbers.stacks[i].idle)
			view->places.at[place.number].weight += numbers.stacks[i].weight;
	}
	vec_sort(&view->places, compare_places);
	while (view->places.len && !view->places.at[view->places.len - 1].weight)
		view->places.len--;
	view->nr_rows = min(view->places.len, most_rows);
	for (size_t i = 0; i < view->places.len; i++) {
		row_of[view->places.at[i].number] = min(i + 1, most_rows);
		if (i >= most_rows)
			view->places.at[most_rows - 1].weight += view->places.at[i].weight;
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (row_of[numbers.of_stack[i]] &&
		    !table_put(&view->chart.row_of_state, (uintptr_t)profile->stacks.at[i].state,
			       row_of[numbers.of_stack[i]]))
			return error_oom();
	return NULL;
}

static double slice_length(const struct place_chart *view)
{
	return (double)profile_span_length(view->chart.span) / (double)view->chart.nr_slices;
}

/* As if all of each slice had been recorded. A few samples in a sliver must not make a peak. */
static void make_up_for_gaps(struct place_chart *view, u64 period)
{
	struct usage_chart *chart = &view->chart;

	for (size_t i = 0; i < chart->nr_slices; i++) {
		double recorded =
			(double)max(usage_slice_recorded(chart, i), SAMPLES_IN_SLICE * period);

		for (size_t row = 0; row < view->nr_rows; row++)
			chart->weights[row * chart->nr_slices + i] *=
				max(slice_length(view) / recorded, 1.0);
	}
}

static bool fill_chart(struct place_chart *view, const struct usage *usage)
{
	const struct profile_intake *intake = &view->report->profile->intake;
	struct usage_chart *chart = &view->chart;
	bool in_cores = report_in_cores(view->report);
	u64 periods = in_cores ? profile_span_length(view->report->span) /
					 (intake->weight / intake->samples) :
				 intake->samples;

	chart->model = view->report->profile->model;
	chart->span = view->report->span;
	chart->nr_slices = min(max(periods / SAMPLES_IN_SLICE, 1ULL), (u64)view->width);
	chart->weights = calloc(view->nr_rows * chart->nr_slices, sizeof(double));
	if (!chart->weights)
		return false;
	usage_fill_chart(usage, chart);
	if (chart->span.unrecorded)
		make_up_for_gaps(view, in_cores ? intake->weight / intake->samples : 1);
	view->least_top = in_cores ? slice_length(view) : 0;
	for (size_t i = 0; !in_cores && i < view->nr_rows * chart->nr_slices; i++)
		view->least_top = max(view->least_top, chart->weights[i]);
	return true;
}

/* In a form that --since takes. */
static void add_moment(struct buf *buf, const struct report *report, u64 time)
{
	const struct model *model = report->profile->model;
	time_t seconds = (time_t)(model_to_clock(model, NSD_CLOCK_REALTIME, time) / NSEC_PER_SEC);
	u64 length = profile_span_length(report->span), start = model->info.first_time;
	struct tm local;
	char text[32];

	/* The start of a journal is far away, and moves. */
	if ((length >= LEAST_FOR_WALL_CLOCK || model->info.of_journal) &&
	    (model->info.flags & NSD_STREAM_HAS_REALTIME) && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), length < DAY ? "%H:%M:%S" : "%Y-%m-%d %H:%M", &local))
		buf_add_str(buf, text);
	else
		buf_printf(buf, "+%.*f", length < 3 * NSEC_PER_SEC ? 2 : 1,
			   (double)(max(time, start) - start) / NSEC_PER_SEC);
}

static void make_axis(struct place_chart *view)
{
	view->text.len = 0;
	add_moment(&view->axis, view->report, view->chart.span.from);
	add_moment(&view->text, view->report, view->chart.span.to);
	if (view->axis.len + view->text.len < view->width)
		buf_printf(&view->axis, "%*s", (int)(view->width - view->axis.len),
			   buf_str(&view->text));
}

static const char *gap_mark(void)
{
	return terminal_is_unicode() ? "░" : "?";
}

static void add_bars(struct place_chart *view, const double *weights, double peak)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { " ", "_", ".", ":", "-", "=", "+", "*", "#" };
	const char *const *bars = terminal_is_unicode() ? blocks : marks;
	double top = max(peak, view->least_top);

	for (size_t i = 0; i < view->width; i++) {
		size_t slice = i * view->chart.nr_slices / view->width;
		double weight = weights[slice];
		bool is_gap =
			view->chart.span.unrecorded && !usage_slice_recorded(&view->chart, slice);
		size_t level =
			weight > 0 ? max((size_t)(LEVELS * weight / top + 0.5), (size_t)1) : 0;

		buf_add_str(&view->text, is_gap ? gap_mark() : bars[level]);
		view->shows_gap |= is_gap;
	}
}

/* Its middle, or if that was not recorded, a moment of it that was. */
static u64 slice_moment(const struct place_chart *view, size_t slice)
{
	u64 middle = view->chart.span.from + (u64)(((double)slice + 0.5) * slice_length(view));
	const struct gap *gap = model_gap_at(view->chart.model, middle);

	if (!gap)
		return middle;
	return gap->from > usage_slice_start(&view->chart, slice) ? gap->from : gap->to;
}

static void add_timed_cell(struct place_chart *view, size_t row, size_t column)
{
	const double *weights = view->chart.weights + row * view->chart.nr_slices;
	size_t peak = 0;

	for (size_t i = 1; i < view->chart.nr_slices; i++)
		if (weights[i] > weights[peak])
			peak = i;
	if (column == CHART_PEAK)
		buf_printf(&view->text, "%.1f", weights[peak] / slice_length(view));
	else if (column == CHART_PEAK_TIME)
		add_moment(&view->text, view->report, slice_moment(view, peak));
	else
		add_bars(view, weights, weights[peak]);
}

static struct cell get_cell(void *context, size_t row, size_t column)
{
	struct place_chart *view = context;

	view->text.len = 0;
	if (column == CHART_AMOUNT)
		report_add_amount(&view->text, view->report, view->places.at[row].weight);
	else if (column != CHART_PLACE)
		add_timed_cell(view, row, column);
	else if (row + 1 == view->nr_rows && view->places.len > view->nr_rows)
		buf_printf(&view->text, "(%zu others)", view->places.len - row);
	else
		profile_add_places(&view->text, view->report->profile, view->places.at[row].state);
	return cell_text(buf_str(&view->text));
}

struct error *report_write_chart(const struct report *report, const struct usage *usage,
				 size_t *rows, struct output *out)
{
	CLEANUP(place_chart_deinit) struct place_chart view = { .report = report };
	struct grid grid = { .get = get_cell, .context = &view, .most_width = terminal_width() };
	struct error *err = find_places(&view, *rows);
	bool timed = profile_span_length(report->span);

	*rows = grid.nr_rows = view.nr_rows;
	if (err || !view.nr_rows)
		return err;
	view.width = min(grid.most_width / 2 - 8, (size_t)MOST_WIDTH);
	if (timed && !fill_chart(&view, usage))
		return error_oom();
	grid_add_column(&grid, CHART_AMOUNT, report_in_cores(report) ? "cores" : "share",
			GRID_RIGHT);
	if (report_in_cores(report)) {
		grid_add_column(&grid, CHART_PEAK, "peak", GRID_RIGHT);
		grid_add_column(&grid, CHART_PEAK_TIME, "at", GRID_RIGHT);
	}
	grid_add_column(&grid, CHART_PLACE, "namespace", GRID_SHRINKS);
	if (timed) {
		make_axis(&view);
		grid_add_column(&grid, CHART_BARS, buf_str(&view.axis), 0);
	}
	err = grid_write(&grid, out);
	if (view.shows_gap) {
		buf_printf(&out->buf, "%s is time in which nothing was recorded.\n", gap_mark());
		++*rows;
	}
	return err ?: view.text.failed || view.axis.failed ? error_oom() : NULL;
}
