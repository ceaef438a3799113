// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump report: where the samples fell. */
#include "cmd/nsdump/report.h"

#include <string.h>

#include "cmd/common/load_profile.h"

#define DEFAULT_KEYS "ns,pid,name,file,function"

struct report_request {
	struct loaded_profile lp;
	struct report report;
	u64 limit;
	bool by_total;
	bool json;
};

/* With perf's and ps's names for them. */
static const struct {
	const char *name;
	u32 key;
} sort_keys[] = {
	{ "ns", HOT_PLACE },	  { "namespace", HOT_PLACE }, { "container", HOT_PLACE },
	{ "pid", HOT_PROCESS },	  { "process", HOT_PROCESS }, { "tid", HOT_THREAD },
	{ "thread", HOT_THREAD }, { "name", HOT_NAME },	      { "comm", HOT_NAME },
	{ "file", HOT_FILE },	  { "dso", HOT_FILE },	      { "function", HOT_FUNCTION },
	{ "sym", HOT_FUNCTION },  { "symbol", HOT_FUNCTION }, { "line", HOT_LINE },
	{ "srcline", HOT_LINE },
};

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && !strncasecmp(text, word, len);
}

static bool add_key(struct report_request *request, const char *text, size_t len)
{
	struct report *report = &request->report;

	if (is_word(text, len, "self") || is_word(text, len, "total")) {
		request->by_total = is_word(text, len, "total");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		u32 key = sort_keys[i].key;

		if (!is_word(text, len, sort_keys[i].name))
			continue;
		if (!(report->keys & key))
			report->order[report->nr_keys++] = key;
		report->keys |= key;
		return true;
	}
	return false;
}

static void add_keys(struct report_request *request, const char *list)
{
	do {
		size_t len = strcspn(list, ",");

		if (!add_key(request, list, len))
			cli_usage(
				"--sort: unknown key '%.*s'; choose from ns, pid, tid, name, file, "
				"function, line, self and total",
				(int)len, list);
		list += len;
	} while (*list++);
}

static void parse(int argc, char **argv, struct report_request *request)
{
	struct string_list sort = { 0 };
	const char *limit = NULL;
	struct cli_option options[] = {
		OPTIONS_INPUT(request->lp.load),      OPTIONS_SAMPLES(request->lp.load),
		OPTIONS_NS(request->lp.load),	      OPTIONS_AT(request->lp.load),
		OPTIONS_SYMBOLS(request->lp.symbols), { "sort", 's', .list = &sort },
		{ "limit", 'n', .text = &limit },     { "json", .flag = &request->json },
	};

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	request->limit = limit ? cli_number("--limit", limit, 0, UINT32_MAX) : UINT64_MAX;
	vec_for_each(keys, &sort)
		add_keys(request, *keys);
	vec_deinit(&sort);
	if (!request->report.keys)
		add_keys(request, DEFAULT_KEYS);
}

static struct error *write_report(struct report_request *request)
{
	CLEANUP(hot_rows_deinit) struct hot_rows hot = { 0 };
	struct report report = request->report;
	struct error *err =
		hot_rows_build(&hot, request->lp.profile, report.keys, request->by_total);

	if (err)
		return err;
	report.profile = request->lp.profile;
	report.rows = hot.rows.at;
	report.nr_rows = min((u64)hot.rows.len, request->limit);
	report.hidden_rows = hot.rows.len - report.nr_rows;
	return request->json ? report_write_json(&report) : report_write_text(&report);
}

static enum status run(int argc, char **argv)
{
	struct report_request request = { 0 };
	struct error *err;

	parse(argc, argv, &request);
	err = load_profile(&request.lp) ?: write_report(&request);
	loaded_profile_deinit(&request.lp);
	return cli_finish(err);
}

const struct command report_command = {
	.name = "report",
	.summary = "the hottest functions, by container, process and file",
	.help = "Usage: nsdump report [OPTION]...\n"
		"List the hottest functions. SELF is the share of samples that fell in one, and\n"
		"TOTAL includes what it called. The end says which frames have no name, and why.\n"
		"\n"
		"  -i, --input FILE       a capture, perf.data or perf script text; - is\n"
		"                         standard input (default: " DEFAULT_CAPTURE ")\n"
		"      --samples FILE     join perf's samples to the capture\n"
		"      --event NAME       which event's samples (default: the first)\n"
		"      --ns NS            only this namespace and those below it\n"
		"      --at TIME          only the samples up to then\n"
		"  -s, --sort KEYS        what tells rows apart: ns, pid, tid, name, file,\n"
		"                         function, line (default: " DEFAULT_KEYS ");\n"
		"                         add total to order by that\n"
		"  -n, --limit N          only the first N rows\n"
		"      --json             JSON instead of a table\n"
		"\n" HELP_SYMBOLS "\n" HELP_NAMES "\n"
		"Example:\n"
		"  nsdump record -d 5 && nsdump report --sort ns,function -n 20\n",
	.run = run,
};
