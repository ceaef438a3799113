// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report: where the samples fell. */
#include "cmd/nsdump/report.h"

#include <string.h>

#include "base/times.h"
#include "capture/record.h"
#include "cmd/common/load_profile.h"

#define DEFAULT_KEYS "ns,pid,name,file,function"
#define DEFAULT_TREE_KEYS "ns,name"
#define DEFAULT_PERCENT_LIMIT "0.5"
#define MILLION 1000000ULL

struct report_request {
	struct loaded_profile lp;
	struct report report;
	struct usage usage;
	bool has_default_keys; /* of a table */
	bool overview;
	bool json;
};

static void add_keys(struct report_request *request, const char *list)
{
	sort_keys_add(&request->report.sort, list, UINT32_MAX);
}

static double parse_percent(const char *text)
{
	u64 millionths;

	if (!times_parse_decimal(text, MILLION, &millionths, NULL) || millionths > 100 * MILLION)
		cli_usage("--percent-limit takes a number from 0 to 100, not '%s'", text);
	return (double)millionths / MILLION;
}

static void parse_keys(struct report_request *request, const struct string_list *sort)
{
	struct report *report = &request->report;

	vec_for_each(keys, sort)
		add_keys(request, *keys);
	request->has_default_keys = !report->sort.set && !report->trees;
	if (!report->sort.set && !report->callers_of)
		add_keys(request, report->trees ? DEFAULT_TREE_KEYS : DEFAULT_KEYS);
	if (!report->trees || (report->sort.set & HOT_FUNCTION))
		return;
	add_keys(request, "function");
	memmove(report->sort.order + 1, report->sort.order, (report->sort.count - 1) * sizeof(u32));
	report->sort.order[0] = HOT_FUNCTION;
}

static void parse(int argc, char **argv, struct report_request *request)
{
	struct report *report = &request->report;
	const char *limit = NULL, *percent = NULL;
	struct string_list sort = { 0 };
	struct cli_option options[] = {
		OPTIONS_INPUT(request->lp.load),
		OPTIONS_SAMPLES(request->lp.load),
		OPTIONS_NS(request->lp.load),
		OPTIONS_AT(request->lp.load),
		OPTIONS_SYMBOLS(request->lp.symbols),
		{ "wait", .text = &request->lp.waits },
		{ "sort", 's', .list = &sort },
		{ "limit", 'n', .text = &limit },
		{ "json", .flag = &request->json },
		{ "overview", .flag = &request->overview },
		{ "full", .flag = &report->full },
		{ "call-graph", 'g', .flag = &report->trees },
		{ "callers", .text = &report->callers_of },
		{ "percent-limit", .text = &percent },
	};
	bool other_form;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	report->limit = limit ? cli_number("--limit", limit, 0, UINT32_MAX) : REPORT_NO_LIMIT;
	report->least_percent = parse_percent(percent ?: DEFAULT_PERCENT_LIMIT);
	report->trees |= !!report->callers_of;
	other_form = report->trees || report->full || request->json || sort.len;
	parse_keys(request, &sort);
	vec_deinit(&sort);
	if (percent && !report->trees)
		cli_usage(
			"--percent-limit is for the trees of -g and --callers; -n limits a table");
	if (request->overview && other_form)
		cli_usage("--overview cannot go with --full, --sort, --json, -g or --callers");
	request->overview |= !other_form && !limit && isatty(STDOUT_FILENO);
	request->lp.hides_idle = request->overview || (report->trees && !report->callers_of);
}

static struct error *note_usage(void *context, const struct model *model,
				const struct nsd_header *rec, const struct task_state *state)
{
	return state ? usage_add(context, record_as(rec, nsd_sample), state) : NULL;
}

static struct error *write_table(const struct report_request *request, struct output *out)
{
	struct report report = request->report;
	CLEANUP(hot_rows_deinit) struct hot_rows hot = { 0 };
	struct error *err;

	hot.limit = report.limit == REPORT_NO_LIMIT ? 0 : (size_t)report.limit ?: 1;
	err = hot_rows_build(&hot, report.profile, report.sort.set, report.sort.by_total);
	if (err)
		return err;
	report.rows = hot.rows.at;
	report.nr_rows = min((u64)hot.rows.len, report.limit);
	report.hidden_rows = hot.count - report.nr_rows;
	return request->json ? report_write_json(&report, out) : report_write_text(&report, out);
}

static struct error *write_form(const struct report_request *request, struct output *out)
{
	const struct report *report = &request->report;

	if (request->overview)
		return report_write_overview(report, &request->usage, out);
	if (!report->trees)
		return write_table(request, out);
	return request->json ? report_write_json(report, out) : report_write_calls(report, out);
}

static struct error *write_report(struct report_request *request)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct report *report = &request->report;
	struct error *err;

	report->profile = request->lp.profile;
	report->cgroups = &request->lp.cgroups;
	report->span = request->lp.span;
	if (request->has_default_keys && profile_counts_waits(report->profile)) {
		report->sort = (struct sort_keys){ .by_total = report->sort.by_total };
		add_keys(request, "wait," DEFAULT_KEYS);
	}
	err = report->callers_of ? report_check_callers(report) : NULL;
	err = err ?: output_open(&out, NULL, 0);
	if (!err && !request->json)
		report->head_lines = report_add_slowed(&out.buf, report);
	err = err ?: write_form(request, &out);
	return err ?: output_commit(&out);
}

static enum status run(int argc, char **argv)
{
	struct report_request request = { 0 };
	struct error *err;

	parse(argc, argv, &request);
	request.lp.visit = request.overview ? note_usage : NULL;
	request.lp.context = &request.usage;
	err = load_profile(&request.lp) ?: write_report(&request);
	usage_deinit(&request.usage);
	loaded_profile_deinit(&request.lp);
	return cli_finish(err);
}

const struct command report_command = {
	.name = "report",
	.summary = "the hottest functions, by container, process and file",
	.help = "Usage: nsdump report [OPTION]... [FILE]\n"
		"Show where the CPU time went. A terminal gets an overview in cores; a pipe, -s\n"
		"or -n gets a table. SELF fell in a function, and TOTAL includes what it called.\n"
		"\n"
		"  -i, --input FILE       a capture, journal, perf.data or perf script text;\n"
		"                         - is standard input (default: " DEFAULT_CAPTURE
		")\n" HELP_JOURNAL_WIDE
		"      --samples FILE     join perf's samples to the capture\n"
		"      --event NAME       which event's samples (default: the first)\n"
		"      --at TIME          only the samples up to then\n"
		"  -s, --sort KEYS        what tells rows apart: ns, pid, tid, name, file,\n"
		"                         function, line, wait. The default is\n"
		"                         " DEFAULT_KEYS "; add total to order by that\n"
		"  -n, --limit N          only the first N rows, or trees\n"
		"      --overview         the overview, also in a pipe or with -n\n"
		"      --full             every row, and which frames have no name and why\n"
		"  -g, --call-graph       a tree of calls for each container and task name\n"
		"      --callers FUNCTION the tree of that function's callers\n"
		"      --percent-limit P  leave out branches below P% of the trees (default: " DEFAULT_PERCENT_LIMIT
		")\n"
		"      --json             JSON instead of a table\n"
		"\n" HELP_SELECTION "\n" HELP_WAITS "\n" HELP_SYMBOLS "\n" HELP_NAMES "\n"
		"Example:\n"
		"  nsdump record -d 5 && nsdump report --sort ns,function -n 20\n"
		"  nsdump report --ns web --callers malloc\n",
	.run = run,
};
