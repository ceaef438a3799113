// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump annotate: adds to an application's own rows the task that each id belonged to. */
#include <errno.h>

#include "annotate/annotate.h"
#include "annotate/timestamp.h"
#include "base/times.h"
#include "cmd/common/load_journal.h"
#include "cmd/common/protect.h"
#include "live/live.h"

#define PREFIX_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define LONGEST_SPAN (366ULL * 24 * 3600 * NSEC_PER_SEC)

struct annotate_request {
	struct load_options load;
	struct annotate_options options;
	const char *path;
	const char *output;
};

static u64 parse_seconds(const char *option, const char *text)
{
	u64 ns;

	if (!times_parse_decimal(text, NSEC_PER_SEC, &ns, NULL) || ns > LONGEST_SPAN)
		cli_usage("%s takes seconds, such as 0.5, not '%s'", option, text);
	return ns;
}

static enum row_clock parse_clock(const char *text)
{
	if (!strcmp(text, "monotonic"))
		return ROW_CLOCK_MONOTONIC;
	if (!strcmp(text, "host-monotonic"))
		return ROW_CLOCK_HOST;
	if (!strcmp(text, "epoch") || !strcmp(text, "realtime"))
		return ROW_CLOCK_EPOCH;
	cli_usage("--clock takes monotonic, host-monotonic or epoch, not '%s'", text);
}

static void parse_format(struct annotate_options *options, const char *text)
{
	if (!strcmp(text, "tsv") && !options->delimiter)
		options->delimiter = '\t';
	if (!strcmp(text, "csv") || !strcmp(text, "tsv"))
		options->format = FORMAT_TABLE;
	else if (!strcmp(text, "jsonl"))
		options->format = FORMAT_JSON;
	else if (!strcmp(text, "log"))
		options->format = FORMAT_LOG;
	else
		cli_usage("--format takes csv, tsv, jsonl or log, not '%s'", text);
}

static u64 parse_unit(const char *text)
{
	u64 unit = unit_by_name(slice_of(text));

	if (!unit)
		cli_usage("--unit takes s, ms, us or ns, not '%s'", text);
	return unit;
}

static char parse_delimiter(const char *text)
{
	if (!strcmp(text, "\\t"))
		return '\t';
	if (strlen(text) != 1 || !strchr(",;|:\t !#$%&*/^~", *text))
		cli_usage("--delimiter takes one character, such as ';' or '\\t', not '%s'", text);
	return *text;
}

static void check_prefix(const char *text)
{
	if (text[strspn(text, PREFIX_LETTERS "0123456789.-")] ||
	    (*text && !strchr(PREFIX_LETTERS, *text)))
		cli_usage("--prefix takes a letter and then letters, digits, _, . or -, not '%s'",
			  text);
}

static void check_request(struct annotate_request *request)
{
	struct annotate_options *options = &request->options;
	const char *time = options->fields[FIELD_OF_TIME];

	if (!options->fields[FIELD_OF_ID])
		cli_usage("name the field that holds the pid or tid, with --id");
	for (size_t i = 0; i < ROW_FIELDS; i++)
		if (options->fields[i] && !*options->fields[i])
			cli_usage("a field's name cannot be empty");
	if (options->from && options->fields[FIELD_OF_NS])
		cli_usage("give either --from or --from-field");
	if (options->at && time)
		cli_usage("give either --at or --time");
	if (!time && (options->clock || options->unit))
		cli_usage("--clock and --unit describe the field given with --time");
	if (options->pattern && !options->format)
		options->format = FORMAT_LOG;
	if (!options->pattern != (options->format != FORMAT_LOG))
		cli_usage("--regex and --format log go together");
	if (is_dash(request->load.input) && is_dash(request->path))
		cli_usage("-i - takes standard input, so name a FILE for the rows");
}

static void parse_request(int argc, char **argv, struct annotate_request *request)
{
	const char *clock = NULL, *unit = NULL, *format = NULL, *delimiter = NULL;
	const char *wait = "2", *history = "300";
	struct annotate_options *rows = &request->options;
	struct cli_option options[] = {
		OPTIONS_INPUT(request->load),
		OPTIONS_SOURCE(request->load),
		{ "output", 'o', .text = &request->output },
		{ "at", .text = &rows->at },
		{ "from", .text = &rows->from },
		{ "from-field", .text = &rows->fields[FIELD_OF_NS] },
		{ "to", .text = &rows->to },
		{ "id", .text = &rows->fields[FIELD_OF_ID] },
		{ "time", .text = &rows->fields[FIELD_OF_TIME] },
		{ "regex", .text = &rows->pattern },
		{ "prefix", .text = &rows->prefix },
		{ "leave-others", .flag = &rows->leave_others },
		{ "clock", .text = &clock },
		{ "unit", .text = &unit },
		{ "format", .text = &format },
		{ "delimiter", .text = &delimiter },
		{ "wait", .text = &wait },
		{ "history", .text = &history },
	};

	request->path = *cli_parse(argc, argv, options, ARRAY_SIZE(options), 1) ?: "-";
	rows->clock = clock ? parse_clock(clock) : ROW_CLOCK_AUTO;
	rows->unit = unit ? parse_unit(unit) : 0;
	if (delimiter)
		rows->delimiter = parse_delimiter(delimiter);
	if (format)
		parse_format(rows, format);
	rows->wait = parse_seconds("--wait", wait);
	rows->history = parse_seconds("--history", history);
	rows->is_this_machine = !request->load.input;
	check_prefix(rows->prefix);
	check_request(request);
}

static volatile sig_atomic_t stopped;

static void on_signal(int number)
{
	stopped = 1;
}

/* A second signal ends us at once, for when the output is what blocks. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static void warn(const char *text)
{
	cli_warn("%s", text);
}

/* A file's rows were all written before we began, so one statedump is all that can help them. */
static struct error *open_source(struct annotate_request *request, const struct input *in,
				 struct source **source)
{
	struct live_options live = { .source = cli_live_source(request->load.source),
				     .follow = !in->seekable,
				     .follow_may_poll = true,
				     .start_namer = namer_start_child };
	CLEANUP(loaded_journal_deinit) struct loaded_journal journal = { 0 };
	struct error *err;

	if (!request->load.input)
		return live_open(&live, source);
	request->load.at = request->options.at;
	err = load_open(&request->load, &journal, source);
	if (err || !journal.outline)
		return err;
	if (request->load.at)
		request->options.at_time = journal.window.until;
	else
		load_report_gaps(journal.outline, journal.window);
	return NULL;
}

static void report(const struct annotate_counts *counts)
{
	static const char *const meanings[ROW_STATUSES] = {
		[ROW_PRESUMED] = "joined, but the capture did not see the task at that time",
		[ROW_NO_ID] = "the task has no id in the namespace of --to",
		[ROW_UNKNOWN] = "no task is known to have had that id there and then",
		[ROW_AMBIGUOUS] =
			"several tasks or namespaces fit; narrow it with --from and --time",
		[ROW_BAD_ID] = "the field of --id is missing, or not a whole number",
		[ROW_BAD_TIME] =
			"the field of --time is missing, is neither a number nor ISO 8601, or "
			"is far from the capture's time; see --unit and --clock",
		[ROW_BAD_ROW] =
			"it does not fit the header, --regex or --from-field, is not a JSON "
			"object, or is past a limit; --leave-others lets rows without an id be",
	};
	u64 total = 0, joined = counts->rows[ROW_OK] + counts->rows[ROW_PRESUMED];

	for (enum row_status status = 0; status < ROW_STATUSES; status++)
		total += counts->rows[status];
	if (joined < total)
		cli_warn("%llu of %llu rows could not be joined; they are kept, and marked",
			 total - joined, total);
	for (enum row_status status = 0; status < ROW_STATUSES; status++) {
		const struct first_row *first = &counts->first[status];

		if (counts->rows[status] && meanings[status])
			cli_warn("%llu %s, first at line %llu%s%s%s: %s", counts->rows[status],
				 row_status_name(status), first->line, *first->value ? " ('" : "",
				 first->value, *first->value ? "')" : "", meanings[status]);
	}
	if (counts->lost_events)
		cli_warn("%llu lifecycle events were lost: short-lived tasks may be missing",
			 counts->lost_events);
}

/* Rows that are all unreadable mean a wrong option, not a stray row. */
static struct error *check_counts(const struct annotate_counts *counts, const char *name)
{
	u64 readable = 0, unreadable = 0;

	for (enum row_status status = 0; status < ROW_STATUSES; status++)
		*(status < ROW_BAD_ID ? &readable : &unreadable) += counts->rows[status];
	if (!readable && !unreadable && !stopped)
		cli_warn("%s: has no rows%s", name, counts->others ? " with an id" : "");
	if (readable || !unreadable)
		return NULL;
	return error_new(EINVAL, "%s: no row could be read; check the options named above", name);
}

static enum status run(int argc, char **argv)
{
	struct annotate_request request = {
		.options = { .to = "host", .prefix = "nsdump_", .stop = &stopped, .warn = warn },
		.output = "-"
	};
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(output_deinit) struct output out = { 0 };
	struct annotate_counts counts = { 0 };
	struct input *in = NULL;
	struct error *err;

	parse_request(argc, argv, &request);
	err = protect_input(request.load.input, request.output);
	/* A named output takes the rows' place only once it is whole. */
	if (!err && is_dash(request.output))
		err = protect_input(request.path, request.output);
	err = err ?: input_open(request.path, &in);
	err = err ?: open_source(&request, in, &source);
	if (!err)
		err = output_open(&out, request.output,
				  output_flags_for_input(request.load.input) |
					  output_flags_for_input(request.path));
	if (!err) {
		catch_signals();
		err = annotate(&request.options, source, in, &out, &counts);
		/* A file that was left unfinished must not take the place of a whole one. */
		if (!err && stopped && in->seekable && !in->eof && !is_dash(request.output))
			err = error_new(EINTR, "stopped; %s was not written", request.output);
		err = error_first(err, output_flush(&out));
		report(&counts);
		err = err ?: check_counts(&counts, in->name);
		err = err ?: output_commit(&out);
	}
	input_close(in);
	return cli_finish(err);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "add each id's task and container to CSV, JSON or log lines",
	.help = "Usage: nsdump annotate [OPTION]... --from NS --id FIELD [--time FIELD] [FILE]\n"
		"Copy CSV, TSV, JSON Lines or log lines, and add to each row the translated tid\n"
		"and pid, the task's name, its namespace and its container.\n"
		"\n" HELP_INPUT "  -o, --output FILE    write there instead of to standard output\n"
		"      --id FIELD       holds the pid or tid: a name, or a column's number\n"
		"      --from NS        where the ids are from (default: any, if only one fits)\n"
		"      --from-field FIELD  holds each row's own NS\n"
		"      --to NS          where they should go (default: host)\n"
		"      --time FIELD     holds the row's time: a number, or ISO 8601\n"
		"      --at TIME        one time for all rows\n"
		"      --unit UNIT      s, ms, us or ns (default: the one that fits)\n"
		"      --clock CLOCK    monotonic, host-monotonic or epoch (default: likewise)\n"
		"      --regex PATTERN  the rows are log lines, and FIELDs are its groups\n"
		"      --leave-others   copy the rows that have no id as they are, unmarked\n"
		"      --format FORMAT  csv, tsv, jsonl or log (default: by content)\n"
		"      --delimiter C    between columns (default: from the header)\n"
		"      --prefix TEXT    of the added fields' names (default: nsdump_)\n"
		"      --wait SECONDS   for a task's birth, if -i is a live pipe (default: 2)\n"
		"      --history SECONDS  keep ended tasks of a live input so long (default: 300)\n"
		"\n" HELP_NAMES "\n"
		"A row that cannot be joined is kept, and its nsdump_status says why.\n"
		"\n"
		"Example:\n"
		"  nsdump annotate -i ids.nsdump --from web --id tid --time ts requests.csv\n"
		"  tail -f app.log | nsdump annotate --from web --regex 'tid=(\\d+)' --id 1\n",
	.run = run,
};
