// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/record.h"

#include <ctype.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/span.h"
#include "base/text.h"
#include "base/times.h"
#include "cmd/common/load.h"
#include "cmd/common/record_events.h"

#define DEFAULT_FREQUENCY 999
#define FREQUENCY_MAX 1000000
#define DEFAULT_STACK_SIZE 8192
#define STACK_SIZE_MAX 61440
#define MAX_SIZE_MIN (64 << 10)
/* A prime, so that it keeps step with no timer. */
#define JOURNAL_CGROUP_PERIOD (10 * NSEC_PER_SEC)
#define JOURNAL_FREQUENCY 19
#define JOURNAL_SIZE_MIN (1 << 20)
#define JOURNAL_SPAN_MIN (100 * NSEC_PER_MSEC)
#define WAIT_PERIOD NSEC_PER_SEC
/* Within the margin by which a journal is read beyond a window. */
#define JOURNAL_WAIT_PERIOD (5 * NSEC_PER_SEC)
#define HOUR (3600 * NSEC_PER_SEC)

/* Each is the option's text, or NULL. */
struct journal_texts {
	const char *keep, *segment, *group, *max_size;
};

static const char help[] =
	"Usage: nsdump record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"Sample all CPUs, and save every task's ids and the names of its functions.\n"
	"It records until COMMAND ends, the time is up, or it is interrupted.\n"
	"\n"
	"  -o, --output FILE     default " DEFAULT_CAPTURE "; - is standard output.\n"
	"                        An earlier FILE is kept as FILE.old\n"
	"  -d, --duration SECS   stop after this long\n"
	"  -F, --freq HZ         samples a second on each CPU; default 999\n"
	"      --off-cpu         add the time that tasks wait, as the event off-cpu\n"
	"  -e, --event EVENT,... sample these instead of cpu-clock, by perf's names, such\n"
	"                        as page-faults, cycles or sched:sched_switch\n"
	"  -c, --count N         sample every Nth event, and not by frequency. Without\n"
	"                        -F, that of a tracepoint is 1\n"
	"      --no-samples      save tasks and symbols only, for samples that perf takes\n"
	"      --ns NS           keep only the samples of this namespace or container\n"
	"  -p, --pid PID[,PID]   keep only these processes and their descendants; without\n"
	"                        COMMAND, stop when they have ended\n"
	"      --only-command    keep only COMMAND and its descendants\n"
	"      --exit-status     exit with COMMAND's status\n"
	"      --call-graph auto|fp|dwarf[,BYTES]\n"
	"                        auto (the default) unwinds now and saves addresses; fp\n"
	"                        uses frame pointers; dwarf saves BYTES (8192) of stack\n"
	"      --lines           save source lines and inlined functions too\n"
	"      --no-hold         do not hold newly mapped files\n"
	"      --own-stacks      unwind and symbolize the recorder's own samples too\n"
	"      --no-arguments    of each command line, save only the program's path\n"
	"      --max-size SIZE   stop before the file passes SIZE, such as 100M\n"
	"      --ready-file FILE create FILE once sampling has begun\n"
	"      --ready-fd N      write a line to descriptor N then, and close it\n"
	"      --source auto|module|bpf|procfs\n"
	"\n"
	"To leave it on:\n"
	"      --journal         write segments into the folder of -o (" DEFAULT_JOURNAL "),\n"
	"                        at 19 Hz, and remove the oldest beyond --max-size (1G)\n"
	"      --keep SPAN       and those older than this; default 7d\n"
	"      --segment SPAN    the length of a segment; default 10m\n"
	"      --group GROUP     let this group read the journal\n"
	"\n"
	"Example:\n"
	"  sudo nsdump record -d 5 && nsdump report\n";

static u64 parse_duration(const char *text)
{
	u64 ns;

	if (!times_parse_decimal(text, NSEC_PER_SEC, &ns, NULL) || !ns || ns > INT64_MAX)
		cli_usage("-d takes a number of seconds above 0, such as 5 or 0.5, not '%s'", text);
	return ns;
}

static u32 parse_call_graph(const char *text)
{
	const char *size = text_skip_prefix(text, "dwarf,");

	if (!strcmp(text, "fp"))
		return 0;
	if (!strcmp(text, "dwarf") || !strcmp(text, "auto"))
		return DEFAULT_STACK_SIZE;
	if (!size)
		cli_usage("--call-graph takes auto, fp, dwarf or dwarf,BYTES, not '%s'", text);
	return (u32)ALIGN_UP(cli_number("--call-graph dwarf", size, 8, STACK_SIZE_MAX), 8);
}

static u64 parse_size(const char *text)
{
	static const char units[] = "KMGT";
	size_t digits = strspn(text, "0123456789.");
	const char *rest = text + digits, *unit = *rest ? strchr(units, toupper((u8)*rest)) : NULL;
	AUTO_FREE char *number = strndup(text, digits);
	u64 size;

	rest += !!unit;
	if (!number || (*rest && strcmp(rest, "B") && strcmp(rest, "iB")) ||
	    !times_parse_decimal(number, unit ? 1024ULL << 10 * (unit - units) : 1, &size, NULL) ||
	    size < MAX_SIZE_MIN)
		cli_usage("--max-size takes a size of at least 64K, such as 100M or 2G, not '%s'",
			  text);
	return size;
}

static int parse_ready_fd(const char *text)
{
	int fd = (int)cli_number("--ready-fd", text, 1, INT_MAX), flags = fcntl(fd, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		cli_usage("--ready-fd: descriptor %d is not open for writing", fd);
	return fd;
}

static void choose_processes(struct record_request *request, const char *pids,
			     struct task_choice *processes)
{
	struct error *err = pids ? task_choice_add_pids(processes, pids) : NULL;

	if (err)
		cli_usage("-p: %s", err->message);
	if (request->only_command && !request->command)
		cli_usage("--only-command needs a command, after --");
	if (!pids && !request->only_command)
		return;
	if (request->options.ns || !request->options.frequency)
		cli_usage("-p and --only-command cannot go with --ns or --no-samples");
	request->options.processes = processes;
}

static u64 parse_span(const char *option, const char *text)
{
	u64 ns;

	if (!span_parse(text, &ns) || ns < JOURNAL_SPAN_MIN)
		cli_usage("%s takes a time of at least 0.1s, such as 10m, 12h or 7d, not '%s'",
			  option, text);
	return ns;
}

/* A static program cannot look a name up. */
static gid_t parse_group(const char *text)
{
	const struct group *group = NULL;
	u64 number;

	if (text_parse_u64(text, NO_GROUP - 1, &number))
		return (gid_t)number;
#ifndef STATIC_RECORDER
	group = getgrnam(text);
#endif
	if (!group)
		cli_usage("--group: no group is known as '%s'; give its number", text);
	return group->gr_gid;
}

static void choose_journal(struct record_request *request, const struct journal_texts *texts)
{
	struct journal_settings *journal = &request->journal;
	struct record_options *wanted = &request->options;

	if (!wanted->frequency || (wanted->stack_size && !wanted->unwind))
		cli_usage("--journal cannot go with --no-samples or --call-graph dwarf");
	if (is_dash(request->output))
		cli_usage("with --journal, -o names a folder");
	*journal = (struct journal_settings){
		.path = request->output,
		.keep = parse_span("--keep", texts->keep ?: "7d"),
		.segment_length = parse_span("--segment", texts->segment ?: "10m"),
		.max_size = parse_size(texts->max_size ?: "1G"),
		.group = texts->group ? parse_group(texts->group) : NO_GROUP,
	};
	if (journal->max_size < JOURNAL_SIZE_MIN)
		cli_usage("--max-size of a journal is at least 1M, not '%s'", texts->max_size);
	request->max_size = 0;
	wanted->dump_period = HOUR;
	wanted->forget_after = min(journal->keep, HOUR);
}

static enum status run(int argc, char **argv)
{
	const char *duration = NULL, *frequency = NULL, *call_graph = NULL;
	struct journal_texts texts = { 0 };
	const char *ready_fd = NULL, *source = NULL, *pids = NULL;
	CLEANUP(task_choice_deinit) struct task_choice processes = { 0 };
	CLEANUP(event_choice_deinit) struct event_choice events = { 0 };
	struct record_request request = { 0 };
	struct record_options *wanted = &request.options;
	bool no_samples = false, journal = false, ignored;
	struct cli_option options[] = {
		{ "output", 'o', .text = &request.output },
		{ "duration", 'd', .text = &duration },
		{ "freq", 'F', .text = &frequency },
		{ "event", 'e', .list = &events.lists },
		{ "count", 'c', .text = &events.count },
		{ "off-cpu", .flag = &events.off_cpu },
		{ "no-samples", .flag = &no_samples },
		{ "call-graph", .text = &call_graph },
		{ "lines", .flag = &wanted->lines },
		{ "no-hold", .flag = &wanted->no_hold },
		{ "own-stacks", .flag = &wanted->own_stacks },
		{ "no-arguments", .flag = &wanted->no_arguments },
		{ "max-size", .text = &texts.max_size },
		{ "journal", .flag = &journal },
		{ "keep", .text = &texts.keep },
		{ "segment", .text = &texts.segment },
		{ "group", .text = &texts.group },
		{ "ready-file", .text = &request.ready_file },
		{ "ready-fd", .text = &ready_fd },
		{ "ns", .text = &wanted->ns },
		{ "pid", 'p', .text = &pids },
		{ "only-command", .flag = &request.only_command },
		{ "exit-status", .flag = &request.pass_status },
		{ "source", .text = &source },
		/* perf's -a and -g are what this does anyway. */
		{ "all-cpus", 'a', .flag = &ignored },
		{ NULL, 'g', .flag = &ignored },
	};
	char **command = cli_parse(argc, argv, options, ARRAY_SIZE(options), CLI_COMMAND_LINE);
	struct error *err;

	request.command = *command ? command : NULL;
	request.duration = duration ? parse_duration(duration) : 0;
	request.output = request.output ?: journal ? DEFAULT_JOURNAL : DEFAULT_CAPTURE;
	request.max_size = texts.max_size ? parse_size(texts.max_size) : 0;
	request.ready_fd = ready_fd ? parse_ready_fd(ready_fd) : -1;
	wanted->source = cli_live_source(source);
	wanted->stack_size = call_graph ? parse_call_graph(call_graph) : DEFAULT_STACK_SIZE;
	wanted->unwind = !no_samples && (!call_graph || !strcmp(call_graph, "auto"));
	/* Elsewhere there are only frame pointers. */
	if (wanted->unwind && !SAMPLER_HAS_STACKS) {
		wanted->unwind = false;
		wanted->stack_size = 0;
	}
	if (frequency)
		wanted->frequency = (u32)cli_number("-F", frequency, 1, FREQUENCY_MAX);
	else if (!no_samples)
		wanted->frequency = journal ? JOURNAL_FREQUENCY : DEFAULT_FREQUENCY;
	wanted->cgroup_period = journal ? JOURNAL_CGROUP_PERIOD : NSEC_PER_SEC;
	choose_processes(&request, pids, &processes);
	wanted->must_sample = no_samples || frequency || call_graph || record_is_narrow(wanted);
	if (no_samples && (frequency || call_graph || wanted->ns))
		cli_usage("--no-samples cannot go with -F, --call-graph or --ns");
	if (request.pass_status && !request.command)
		cli_usage("--exit-status needs a command, after --");
	if (!*request.output)
		cli_usage("-o needs a file name");
	if (request.ready_fd == STDOUT_FILENO && !strcmp(request.output, "-"))
		cli_usage("--ready-fd 1 cannot go with -o -");
	if (journal)
		choose_journal(&request, &texts);
	else if (texts.keep || texts.segment || texts.group)
		cli_usage("--keep, --segment and --group go with --journal");
	events.has_frequency = frequency;
	err = event_choice_apply(&events, journal ? JOURNAL_WAIT_PERIOD : WAIT_PERIOD, wanted);
	return err ? cli_finish(err) : record_run(&request);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample all CPUs, and save tasks and symbols with the samples",
	.help = help,
	.run = run,
};
