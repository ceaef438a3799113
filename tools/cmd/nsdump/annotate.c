// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump annotate: adds who each id stood for to an application's own rows. */
#include <errno.h>

#include "cmd/nsdump/annotate_request.h"
#include "cmd/common/protect.h"
#include "live/live.h"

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
static struct error *open_source(const struct annotate_request *request, const struct input *in,
				 struct source **source)
{
	struct live_options live = { .follow = !in->seekable,
				     .follow_may_poll = true,
				     .start_namer = namer_start_child };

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
			"it does not fit the header, --regex or --from-field, is not a JSON "
			"object, or is past a limit",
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
		cli_warn("%s: has no rows", name);
	if (readable || !unreadable)
		return NULL;
	return error_new(EINVAL, "%s: no row could be read; check the options named above", name);
}

static enum status run(int argc, char **argv)
{
	struct annotate_request request = { .options = { .to = "host",
							 .prefix = "nsdump_",
							 .wait = 2 * NSEC_PER_SEC,
							 .history = 300 * NSEC_PER_SEC,
							 .stop = &stopped,
							 .warn = warn },
					    .output = "-" };
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(output_deinit) struct output out = { 0 };
	struct annotate_counts counts = { 0 };
	struct input *in = NULL;
	struct error *err;

	annotate_request_parse(argc, argv, &request);
	err = protect_input(request.load.input, request.output);
	/* A named output takes the rows' place only once it is whole. */
	if (!err && is_dash(request.output))
		err = protect_input(request.path, request.output);
	if (!err)
		err = input_open(request.path, &in);
	if (!err)
		err = open_source(&request, in, &source);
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
	.summary = "add who each id stood for to an application's CSV, JSON or log lines",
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
