// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/task_facts.h"
#include "cmd/nsdump/stat.h"
#include "model/ending.h"
#include "model/moment.h"

#define DEFAULTS                                                                           \
	"container,cores,cpu_limit,throttled,throttled_time,cpu_pressure,memory_pressure," \
	"io_pressure,memory_events"

static const char *const memory_events[] = { "low", "high", "max", "oom", "oom_kill" };

/* A fraction is text that JSON takes as a number. */
static struct cell fraction(struct stat_row *row, bool known, double value, int digits,
			    const char *unit)
{
	if (known && row->in_json)
		buf_printf(&row->text, "%.6f", value);
	else if (known)
		buf_printf(&row->text, "%.*f%s", digits, value, unit);
	row->is_number = known;
	return cell_text(buf_str(&row->text));
}

static bool knows(const struct stat_row *row, enum cgroup_counter counter)
{
	return cgroup_stat_knows(&row->sum->stat, counter);
}

static struct cell cores(struct stat_row *row)
{
	return fraction(row, knows(row, COUNTER_USAGE) && row->sum->watched,
			cgroup_sum_share(row->sum, COUNTER_USAGE), 3, "");
}

static struct cell limit(struct stat_row *row)
{
	const struct nsd_cgroup_stat *stat = &row->sum->stat;

	if (!stat->quota_usec && knows(row, COUNTER_THROTTLED) && !row->in_json)
		return cell_text("none");
	return fraction(row, stat->quota_usec, cgroup_sum_limit(row->sum), 3,
			stat->flags & NSD_CGROUP_INHERITED ? "^" : "");
}

static struct cell throttled(struct stat_row *row)
{
	const struct nsd_cgroup_stat *stat = &row->sum->stat;
	double share = stat->nr_periods ? (double)stat->nr_throttled / (double)stat->nr_periods : 0;

	return fraction(row, knows(row, COUNTER_PERIODS), 100 * min(share, 1.0), 1, "%");
}

/* The files are read a moment after the clock, so a share can come out a little above all. */
static struct cell pressure(struct stat_row *row, enum cgroup_counter counter)
{
	return fraction(row, knows(row, counter) && row->sum->watched,
			100 * min(cgroup_sum_share(row->sum, counter), 1.0), 1, "%");
}

static struct cell count(const struct stat_row *row, enum cgroup_counter counter)
{
	return knows(row, counter) ? CELL(NUMBER, cgroup_counters(&row->sum->stat)[counter]) :
				     CELL(NONE, 0);
}

static struct cell duration(struct stat_row *row, u64 ns)
{
	if (row->in_json)
		return CELL(NUMBER, ns);
	if (!ns)
		return cell_text("0");
	ending_add_duration(&row->text, ns);
	return cell_text(buf_str(&row->text));
}

static struct cell time_of(struct stat_row *row, enum cgroup_counter counter)
{
	return knows(row, counter) ? duration(row, count(row, counter).number * NSEC_PER_USEC) :
				     CELL(NONE, 0);
}

static struct cell events(struct stat_row *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(memory_events); i++)
		if (count(row, COUNTER_MEMORY_LOW + i).number)
			buf_printf(&row->text, "%s%s=%llu", row->text.len ? "," : "",
				   memory_events[i], count(row, COUNTER_MEMORY_LOW + i).number);
	if (!row->text.len && knows(row, COUNTER_MEMORY_MAX))
		return cell_text("none");
	return cell_text(buf_str(&row->text));
}

static struct cell label(struct stat_row *row)
{
	if (row->in_json)
		return cell_text(container_label(row->series->container));
	container_add_label(&row->text, row->series->container);
	return cell_text(buf_str(&row->text));
}

static struct cell wall_time(struct stat_row *row)
{
	moment_add_text(&row->text, row->model, row->sum->stat.since);
	return cell_text(buf_str(&row->text));
}

/* clang-format off */
#define PRESSURE(C, name, NAME, what) \
	C(name##_pressure, true, "percent of the time in which some task waited for " what, \
	  pressure(row, COUNTER_##NAME##_SOME)) \
	C(name##_some_time, true, "that time", time_of(row, COUNTER_##NAME##_SOME)) \
	C(name##_full_time, true, "the part of it in which no task got any work done", \
	  time_of(row, COUNTER_##NAME##_FULL))

#define COLUMNS(C) \
	C(container, false, "container's name, else its id", label(row)) \
	C(container_id, false, "container's id, if its runs have only one", \
	  cell_text(row->series->several_ids ? NULL : row->series->container->id)) \
	C(runtime, false, "container's runtime", cell_text(row->series->container->runtime)) \
	C(image, false, "container's image, if its runs have only one", \
	  cell_text(row->series->several_images ? NULL : row->series->container->image)) \
	C(time, false, "start_time on the wall clock", wall_time(row)) \
	C(boot_id, false, "the boot that start_time is of", cell_boot_id(row->model, stat->since)) \
	C(start_time, true, "the first moment that the row covers", \
	  cell_monotonic(row->model, stat->since, stat->since)) \
	C(end_boot_id, false, "the boot that end_time is of", \
	  cell_boot_id(row->model, stat->until)) \
	C(end_time, true, "the last moment", cell_monotonic(row->model, stat->until, stat->until)) \
	C(duration, true, "how much of that time it ran and was recorded", \
	  duration(row, row->sum->watched)) \
	C(runs, true, "its runs in that time", CELL(NUMBER, row->sum->runs)) \
	C(cores, true, "cpu_time over duration", cores(row)) \
	C(cpu_time, true, "the CPU time that it used", time_of(row, COUNTER_USAGE)) \
	C(cpu_limit, true, "in cores; ^ marks one that is inherited", limit(row)) \
	C(limit_inherited, false, "the limit and the throttling are a parent cgroup's", \
	  CELL(BOOL, !!(stat->flags & NSD_CGROUP_INHERITED))) \
	C(periods, true, "the limit's periods in which it had work", count(row, COUNTER_PERIODS)) \
	C(throttled_periods, true, "those in which it reached the limit", \
	  count(row, COUNTER_THROTTLED_PERIODS)) \
	C(throttled, true, "those as a percent of periods", throttled(row)) \
	C(throttled_time, true, "how long it was held back, added up over the CPUs", \
	  time_of(row, COUNTER_THROTTLED)) \
	PRESSURE(C, cpu, CPU, "a CPU") \
	PRESSURE(C, memory, MEMORY, "memory") \
	PRESSURE(C, io, IO, "I/O") \
	C(memory_events, false, "counts of low, high, max, oom and oom_kill", events(row)) \
	C(estimated, false, "it has a part of a reading, taken in proportion", \
	  CELL(BOOL, !!(stat->flags & NSD_CGROUP_PART))) \
	C(missed_ends, true, "runs whose cgroup went before its last reading", \
	  CELL(NUMBER, row->sum->missed_ends))
/* clang-format on */

static const struct column all[] = { COLUMNS(COLUMN_ENTRY) };

enum {
	COLUMNS(COLUMN_NUMBER)
};

static struct cell get_cell(void *context, size_t column)
{
	struct stat_row *row = context;
	const struct nsd_cgroup_stat *stat = &row->sum->stat;

	row->text.len = 0;
	row->is_number = false;
	switch (column) {
		COLUMNS(COLUMN_CASE)
	default:
		return CELL(NONE, 0);
	}
}

static bool add_json(struct json *json, void *context, size_t column)
{
	const char *name = all[column].name;
	struct stat_row *row = context;
	struct cell cell;

	row->in_json = true;
	cell = get_cell(row, column);
	if (column == COLUMN_time) {
		moment_add_json(json, name, row->model, row->sum->stat.since);
	} else if (column == COLUMN_memory_events) {
		json_open(json, name, '{');
		for (size_t i = 0; i < ARRAY_SIZE(memory_events); i++)
			json_cell(json, memory_events[i], count(row, COUNTER_MEMORY_LOW + i));
		json_close(json, '}');
	} else if (row->is_number) {
		buf_add_str(json_value(json, name), cell.text);
	} else {
		json_cell(json, name, cell);
	}
	json->buf->failed |= row->text.failed;
	return true;
}

void stat_row_add_json(struct json *json, struct stat_row *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		add_json(json, row, i);
}

struct columns stat_columns(bool timed)
{
	return (struct columns){
		.name = "containers",
		.all = all,
		.count = ARRAY_SIZE(all),
		.defaults = timed ? "time," DEFAULTS : DEFAULTS,
		.get = get_cell,
		.add_json = add_json,
	};
}
