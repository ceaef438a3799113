// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump stat: what each container's cgroup counted. */
#include "cmd/nsdump/stat.h"

#include <errno.h>

#include "base/times.h"
#include "cmd/common/load.h"

#define SHORTEST_INTERVAL (10 * NSEC_PER_MSEC)
#define LONGEST_INTERVAL (366ULL * 86400 * NSEC_PER_SEC)
#define NAMES_SHOWN 3
/* In a longer window, the readings at its edges hardly count. */
#define FEW_READINGS 5

struct stat_request {
	struct load_options from;
	struct loaded loaded;
	struct cgroup_usage usage;
};

static struct error *feed(void *context, const struct model *model, const struct nsd_header *rec,
			  const struct task_state *state)
{
	struct stat_request *request = context;

	return cgroup_usage_feed(&request->usage, model, request->loaded.window, rec);
}

static struct error *read_input(struct stat_request *request)
{
	struct load_options *from = &request->from;
	struct error *err;

	if (!from->input && access(DEFAULT_CAPTURE, F_OK))
		return error_new(ENOENT, "there is no " DEFAULT_CAPTURE
					 " here; make one with 'nsdump record "
					 "-d 5', name a capture with -i, or use --journal");
	from->input = from->input ?: DEFAULT_CAPTURE;
	err = load(from, feed, request, &request->loaded);
	err = err   ?:
		      cgroup_usage_finish(&request->usage, request->loaded.model,
					  &request->loaded.scope);
	if (err || request->usage.period)
		return err;
	return error_new(ENODATA,
			 "%s has no cgroup statistics%s: only 'nsdump record' saves them, and its "
			 "earlier releases did not; record again",
			 from->input, request->loaded.journal.outline ? " for this time" : "");
}

struct timed_row {
	u64 number; /* of its interval */
	const struct cgroup_series *series;
	const struct cgroup_sum *sum;
};

static int compare_rows(const void *left, const void *right)
{
	const struct timed_row *a = left, *b = right;

	return compare(a->number, b->number) ?: compare(a->series, b->series);
}

static struct error *add_rows(const struct stat_request *request, struct columns *columns)
{
	const struct cgroup_usage *usage = &request->usage;
	struct stat_row row = { .model = request->loaded.model };
	VEC(struct timed_row) rows = { 0 };
	struct error *err;
	bool ok = true;

	vec_for_each(series, &usage->series) {
		ok = ok &&
		     (usage->step || vec_push(&rows, (struct timed_row){ .series = series,
									 .sum = &series->total }));
		vec_for_each(slice, &series->slices)
			ok = ok &&
			     vec_push(&rows, (struct timed_row){ .number = cgroup_usage_slice_at(
									 usage, slice->stat.since),
								 .series = series,
								 .sum = slice });
	}
	err = ok ? NULL : error_oom();
	vec_sort(&rows, compare_rows);
	vec_for_each(it, &rows) {
		row.series = it->series;
		row.sum = it->sum;
		err = err ?: columns_add_row(columns, &row);
	}
	vec_deinit(&rows);
	buf_deinit(&row.text);
	return err;
}

static void warn_of_unread(const struct cgroup_usage *usage)
{
	CLEANUP(buf_deinit) struct buf names = { 0 };

	for (size_t i = 0; i < min(usage->unread.len, (size_t)NAMES_SHOWN); i++) {
		buf_add_str(&names, i ? ", " : "");
		container_add_label(&names, usage->unread.at[i]);
	}
	if (usage->unread.len > NAMES_SHOWN)
		buf_printf(&names, " and %zu more", usage->unread.len - NAMES_SHOWN);
	if (usage->unread.len)
		cli_warn("no readings of %s: a container needs a cgroup of its own that the "
			 "recorder can reach",
			 buf_str(&names));
	else if (!usage->series.len)
		cli_warn("no container was seen");
}

static void warn_of_shortfalls(const struct cgroup_usage *usage)
{
	double period = (double)usage->period / NSEC_PER_SEC;
	bool is_rough = usage->step && usage->step < usage->period;
	u64 missed = 0;

	vec_for_each(series, &usage->series) {
		missed += series->total.missed_ends;
		is_rough |= series->total.stat.flags & NSD_CGROUP_PART &&
			    series->total.watched < FEW_READINGS * usage->period;
	}
	warn_of_unread(usage);
	if (missed)
		cli_warn("runs whose cgroup was removed before its last reading: %llu; up to %g s "
			 "of each is missing",
			 missed, period);
	if (is_rough)
		cli_warn("the cgroups were read every %g s, so these figures are estimates",
			 period);
}

static u64 parse_interval(const char *text)
{
	u64 interval;

	if (!times_parse_decimal(text, NSEC_PER_SEC, &interval, NULL) ||
	    interval < SHORTEST_INTERVAL || interval > LONGEST_INTERVAL)
		cli_usage("--interval takes seconds, from 0.01 up to a year's, not '%s'", text);
	return interval;
}

static enum status run(int argc, char **argv)
{
	struct stat_request request = { .from.any_event = true };
	struct columns_options shown = { 0 };
	const char *interval = NULL;
	struct cli_option options[] = {
		OPTIONS_INPUT(request.from),
		OPTIONS_NS(request.from),
		{ "interval", 'I', .text = &interval },
		{ "output", 'o', .text = &shown.chosen },
		{ "noheadings", 'n', .flag = &shown.no_headings },
		{ "json", 'J', .flag = &shown.json },
	};
	struct columns columns;
	struct error *err;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	request.usage.step = interval ? parse_interval(interval) : 0;
	columns = stat_columns(interval);
	err = columns_begin(&columns, &shown);
	err = err ?: read_input(&request);
	err = err ?: add_rows(&request, &columns);
	err = err ?: columns_finish(&columns);
	if (!err)
		warn_of_shortfalls(&request.usage);
	columns_deinit(&columns);
	cgroup_usage_deinit(&request.usage);
	loaded_deinit(&request.loaded);
	return cli_finish(err);
}

/* clang-format off */
const struct command stat_command = {
	.name = "stat",
	.summary = "each container's cores, throttling, pressure and memory events",
	.help = "Usage: nsdump stat [OPTION]... [FILE]\n"
		"Show what each container's cgroup counted during a recording. THROTTLED is the\n"
		"share of its periods in which it reached its CPU limit; ^ marks the limit of a\n"
		"parent cgroup. A pressure is the share of the time in which a task had to wait.\n"
		"\n"
		"  -i, --input FILE     a capture or a journal; - is standard input\n"
		"                       (default: " DEFAULT_CAPTURE ")\n"
		HELP_JOURNAL
		"  -I, --interval SECONDS\n"
		"                       a row for each container in each such interval\n"
		"  -o, --output LIST    these columns; +LIST adds them; 'help' lists them\n"
		"  -n, --noheadings     leave the headings out\n"
		"      --json           JSON, with every column unless -o is given\n"
		"\n" HELP_SELECTION "\n" HELP_NAMES "\n"
		"Examples:\n"
		"  nsdump record -d 5 && nsdump stat\n"
		"  nsdump stat --journal --since -1h --ns web --interval 60\n",
	.run = run,
};
/* clang-format on */
