// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/annotate_request.h"

#include "annotate/timestamp.h"
#include "base/times.h"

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
	if (!strcmp(optarg, "tsv") && !options->delimiter)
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

static void take_option(struct annotate_request *request, int option)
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

static void check_request(struct annotate_request *request)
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

void annotate_request_parse(int argc, char **argv, struct annotate_request *request)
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
