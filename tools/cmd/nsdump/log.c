// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump log: a line for each start, exec and exit of a process. */
#include "cmd/nsdump/log.h"

#include <errno.h>
#include <string.h>

static struct error *log_input(struct task_log *log, struct load_options *options)
{
	struct error *err;

	if (!options->input && options->source)
		cli_usage("--source goes with --follow");
	if (!options->input && access(DEFAULT_CAPTURE, F_OK))
		return error_new(ENOENT,
				 "there is no " DEFAULT_CAPTURE " here; name a capture with -i, or "
				 "watch the live system with --follow");
	options->input = options->input ?: DEFAULT_CAPTURE;
	err = load(options, log_add, log, &log->loaded);
	return err ?: log_print(log, TIME_MAX);
}

/* An empty log must not pass for good news. */
static void warn_of_gaps(const struct task_log *log)
{
	const struct stream_info *info = &log->loaded.model->info;

	if (!info->events && !(info->flags & NSD_STREAM_FOLLOW))
		cli_warn("the input has no starts or exits; 'nsdump record' records them");
	if (log->unknown_ends)
		cli_warn("exits that are left out because their status is not known: %llu; "
			 "only the module and BPF record it",
			 log->unknown_ends);
}

static enum status run(int argc, char **argv)
{
	struct task_log log = { .label_width = 12, .ids_width = 10 };
	struct load_options from = { .any_event = true };
	struct cli_option options[] = {
		OPTIONS_INPUT(from),
		OPTIONS_SOURCE(from),
		OPTIONS_NS(from),
		{ "follow", 'f', .flag = &from.follow },
		{ "failed", .flag = &log.only_failed },
		{ "json", 'J', .flag = &log.as_json },
	};
	struct error *err;

	cli_parse(argc, argv, options, ARRAY_SIZE(options), 0);
	log.follows = from.follow;
	log.needs_heading = isatty(STDOUT_FILENO);
	err = output_open(&log.out, NULL, 0);
	if (!err)
		err = from.follow ? log_follow(&log, &from) : log_input(&log, &from);
	err = err ?: output_commit(&log.out);
	if (!err)
		warn_of_gaps(&log);
	output_deinit(&log.out);
	buf_deinit(&log.label);
	vec_deinit(&log.queue);
	loaded_deinit(&log.loaded);
	return cli_finish(err);
}

const struct command log_command = {
	.name = "log",
	.summary = "each start, exec and exit, and why a process died",
	.help = "Usage: nsdump log [OPTION]... [FILE]\n"
		"Print a line for each start, exec and exit of a process: the time, its\n"
		"container, its pid at each level and its command line. An exit also has the\n"
		"status or the signal, the lifetime, the CPU time and the peak memory.\n"
		"\n" HELP_FILE(
			DEFAULT_CAPTURE) "  -f, --follow         print events as they happen: without -i, those of the\n"
					 "                       live system, which needs the module or BPF\n"
					 "      --source SOURCE  of the live system: auto, module or bpf\n"
					 "      --failed         only exits by a signal or with a status other than 0\n"
					 "      --json           JSON Lines\n"
					 "\n" HELP_SELECTION "\n" HELP_NAMES "\n"
					 "Examples:\n"
					 "  nsdump log -i nsdump.data --failed --ns web\n"
					 "  nsdump log --follow\n",
	.run = run,
};
