// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump annotate: adds who each id stood for to an application's own rows. */
#include "annotate/annotate.h"

#include <errno.h>

#include "annotate/values.h"
#include "base/times.h"
#include "cli/load.h"
#include "collect/live.h"

#define PREFIX_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define LONGEST_SPAN (366ULL * 24 * 3600 * NSEC_PER_SEC)

enum {
	OPTION_FROM = OPTION_OWN,
	OPTION_FROM_FIELD,
	OPTION_TO,
	OPTION_ID,
	OPTION_TIME,
	OPTION_CLOCK,
	OPTION_UNIT,
	OPTION_FORMAT,
	OPTION_DELIMITER,
	OPTION_REGEX,
	OPTION_PREFIX,
	OPTION_WAIT,
	OPTION_HISTORY,
};

struct request {
	struct load_options load;
	struct annotate_options options;
	const char *path;
	const char *output;
};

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

static u64 parse_seconds(const char *option)
{
	u64 ns;

	if (!times_parse_decimal(optarg, NSEC_PER_SEC, &ns, NULL) || ns > LONGEST_SPAN)
		cli_usage("%s takes seconds, such as 0.5, not '%s'", option, optarg);
	return ns;
}

static enum row_clock parse_clock(void)
{
	if (!strcmp(optarg, "monotonic"))
		return ROW_CLOCK_MONOTONIC;
	if (!strcmp(optarg, "host-monotonic"))
		return ROW_CLOCK_HOST;
	if (!strcmp(optarg, "epoch") || !strcmp(optarg, "realtime"))
		return ROW_CLOCK_EPOCH;
	cli_usage("--clock takes monotonic, host-monotonic or epoch, not '%s'", optarg);
}

static void parse_format(struct annotate_options *options)
{
	if (!strcmp(optarg, "tsv"))
		options->delimiter = '\t';
	if (!strcmp(optarg, "csv") || !strcmp(optarg, "tsv"))
		options->format = FORMAT_TABLE;
	else if (!strcmp(optarg, "jsonl"))
		options->format = FORMAT_JSON;
	else if (!strcmp(optarg, "log"))
		options->format = FORMAT_LOG;
	else
		cli_usage("--format takes csv, tsv, jsonl or log, not '%s'", optarg);
}

static char parse_delimiter(void)
{
	if (!strcmp(optarg, "\\t"))
		return '\t';
	if (strlen(optarg) != 1 || !strchr(",;|:\t !#$%&*/^~", *optarg))
		cli_usage("--delimiter takes one character, such as ';' or '\\t', not '%s'",
			  optarg);
	return *optarg;
}

static const char *parse_prefix(void)
{
	if (optarg[strspn(optarg, PREFIX_LETTERS "0123456789.-")] ||
	    (*optarg && !strchr(PREFIX_LETTERS, *optarg)))
		cli_usage("--prefix takes a letter and then letters, digits, _, . or -, not '%s'",
			  optarg);
	return optarg;
}

static void take_option(struct request *request, int option)
{
	struct annotate_options *options = &request->options;
	const char **const texts[] = {
		[OPTION_FROM - OPTION_OWN] = &options->from,
		[OPTION_FROM_FIELD - OPTION_OWN] = &options->fields[FIELD_OF_NS],
		[OPTION_TO - OPTION_OWN] = &options->to,
		[OPTION_ID - OPTION_OWN] = &options->fields[FIELD_OF_ID],
		[OPTION_TIME - OPTION_OWN] = &options->fields[FIELD_OF_TIME],
		[OPTION_REGEX - OPTION_OWN] = &options->pattern,
	};

	if (option == 'o')
		request->output = optarg;
	else if (option == OPTION_CLOCK)
		options->clock = parse_clock();
	else if (option == OPTION_UNIT)
		options->unit = unit_by_name(slice_of(optarg));
	else if (option == OPTION_FORMAT)
		parse_format(options);
	else if (option == OPTION_DELIMITER)
		options->delimiter = parse_delimiter();
	else if (option == OPTION_PREFIX)
		options->prefix = parse_prefix();
	else if (option == OPTION_WAIT)
		options->wait = parse_seconds("--wait");
	else if (option == OPTION_HISTORY)
		options->history = parse_seconds("--history");
	else
		*texts[option - OPTION_OWN] = optarg;
	if (option == OPTION_UNIT && !options->unit)
		cli_usage("--unit takes s, ms, us or ns, not '%s'", optarg);
}

static void check_request(struct request *request)
{
	struct annotate_options *options = &request->options;
	const char *time = options->fields[FIELD_OF_TIME], *capture = request->load.input;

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
	if (capture && !strcmp(capture, "-") && !strcmp(request->path, "-"))
		cli_usage("-i - takes standard input, so name a FILE for the rows");
}

static void parse_request(int argc, char **argv, struct request *request)
{
	static const struct option longs[] = {
		OPTIONS_INPUT,
		OPTIONS_SOURCE,
		OPTIONS_AT,
		{ "output", required_argument, NULL, 'o' },
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "from-field", required_argument, NULL, OPTION_FROM_FIELD },
		{ "to", required_argument, NULL, OPTION_TO },
		{ "id", required_argument, NULL, OPTION_ID },
		{ "time", required_argument, NULL, OPTION_TIME },
		{ "clock", required_argument, NULL, OPTION_CLOCK },
		{ "unit", required_argument, NULL, OPTION_UNIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "delimiter", required_argument, NULL, OPTION_DELIMITER },
		{ "regex", required_argument, NULL, OPTION_REGEX },
		{ "prefix", required_argument, NULL, OPTION_PREFIX },
		{ "wait", required_argument, NULL, OPTION_WAIT },
		{ "history", required_argument, NULL, OPTION_HISTORY },
		{ NULL },
	};
	int option;

	while ((option = cli_next_option(argc, argv, "i:o:", longs)) != -1)
		if (!load_option(&request->load, option))
			take_option(request, option);
	request->path = optind < argc ? argv[optind++] : "-";
	cli_no_operands(argc, argv);
	request->options.at = request->load.at;
	request->options.is_this_machine = !request->load.input;
	check_request(request);
}

/* A file's rows were all written before we began, so one statedump is all that can help them. */
static struct error *open_source(const struct request *request, const struct input *in,
				 struct source **source)
{
	struct live_options live = { .follow = !in->seekable, .follow_may_poll = true };

	if (request->load.input)
		return load_open(&request->load, false, source);
	if (request->load.source)
		live_source_parse(request->load.source, &live.source);
	return live_open(&live, source);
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
			"it does not fit the header, --regex or --from-field, or is not a JSON "
			"object",
	};
	u64 total = 0, joined = counts->rows[ROW_OK] + counts->rows[ROW_PRESUMED];

	for (enum row_status status = 0; status < ROW_STATUSES; status++)
		total += counts->rows[status];
	if (joined < total)
		cli_warn("%llu of %llu rows could not be joined; they are kept, and marked",
			 total - joined, total);
	for (enum row_status status = 0; status < ROW_STATUSES; status++)
		if (counts->rows[status] && meanings[status])
			cli_warn("%llu %s, first at line %llu: %s", counts->rows[status],
				 row_status_name(status), counts->first_line[status],
				 meanings[status]);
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
		cli_warn("%s: has no rows", name);
	if (readable || !unreadable)
		return NULL;
	return error_new(EINVAL, "%s: no row could be read; check the options named above", name);
}

static enum status run(int argc, char **argv)
{
	struct request request = { .options = { .to = "host",
						.prefix = "nsdump_",
						.wait = 2 * NSEC_PER_SEC,
						.history = 300 * NSEC_PER_SEC,
						.stop = &stopped,
						.warn = warn } };
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(output_deinit) struct output out = { 0 };
	struct annotate_counts counts = { 0 };
	struct input *in = NULL;
	struct error *err;

	parse_request(argc, argv, &request);
	err = input_open(request.path, &in);
	if (!err)
		err = open_source(&request, in, &source);
	if (!err)
		err = output_open(&out, request.output, 0666);
	if (!err) {
		catch_signals();
		err = annotate(&request.options, source, in, &out, &counts);
		/* A file that was left unfinished must not take the place of a whole one. */
		if (!err && stopped && in->seekable && !in->eof && request.output)
			err = error_new(EINTR, "stopped; %s was not written", request.output);
		err = err ? error_first(err, output_flush(&out)) : output_commit(&out);
		report(&counts);
	}
	if (!err)
		err = check_counts(&counts, in->name);
	input_close(in);
	return cli_finish(err);
}

const struct command annotate_command = {
	"annotate",
	"add who each id stood for to an application's CSV, JSON or log lines",
	"Usage: nsdump annotate [OPTION]... --from NS --id FIELD [--time FIELD] [FILE]\n"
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
	run,
};
