// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/nsdump/record.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/times.h"
#include "cmd/common/load.h"

#define DEFAULT_FREQUENCY 999
#define FREQUENCY_MAX 1000000
#define DEFAULT_STACK_SIZE 8192
#define STACK_SIZE_MAX 61440
#define MAX_SIZE_MIN (64 << 10)

static const char help[] =
	"Usage: nsdump record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"Sample all CPUs, and save who every task is and the names of its functions.\n"
	"It records until COMMAND ends, the time is up, or it is interrupted.\n"
	"\n"
	"  -o, --output FILE     default " DEFAULT_CAPTURE "; - is standard output.\n"
	"                        An earlier FILE is kept as FILE.old\n"
	"  -d, --duration SECS   stop after this long\n"
	"  -F, --freq HZ         samples a second on each CPU; default 999\n"
	"      --no-samples      save tasks and symbols only, for samples that perf takes\n"
	"      --ns NS           keep only the samples of this namespace or container\n"
	"      --call-graph fp|dwarf[,BYTES]\n"
	"                        dwarf is for programs without frame pointers, and saves\n"
	"                        BYTES (8192) of stack with each sample\n"
	"      --lines           save source lines and inlined functions too\n"
	"      --no-hold         do not have the module hold newly mapped files\n"
	"      --max-size SIZE   stop before the file passes SIZE, such as 100M\n"
	"      --ready-file FILE create FILE once sampling has begun\n"
	"      --ready-fd N      write a line to descriptor N then, and close it\n"
	"      --source auto|module|procfs\n"
	"\n"
	"Example:\n"
	"  sudo nsdump record -d 5 && nsdump report\n";

enum {
	OPTION_NO_SAMPLES = OPTION_OWN,
	OPTION_CALL_GRAPH,
	OPTION_LINES,
	OPTION_NO_HOLD,
	OPTION_MAX_SIZE,
	OPTION_READY_FILE,
	OPTION_READY_FD,
};

static const struct option longs[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "duration", required_argument, NULL, 'd' },
	{ "freq", required_argument, NULL, 'F' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "no-samples", no_argument, NULL, OPTION_NO_SAMPLES },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "lines", no_argument, NULL, OPTION_LINES },
	{ "no-hold", no_argument, NULL, OPTION_NO_HOLD },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "ready-file", required_argument, NULL, OPTION_READY_FILE },
	{ "ready-fd", required_argument, NULL, OPTION_READY_FD },
	OPTIONS_NS,
	OPTIONS_SOURCE,
	{ 0 },
};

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
	if (!strcmp(text, "dwarf"))
		return DEFAULT_STACK_SIZE;
	if (!size)
		cli_usage("--call-graph takes fp, dwarf or dwarf,BYTES, not '%s'", text);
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

static void take_option(struct record_request *request, int option)
{
	struct record_options *options = &request->options;

	switch (option) {
	case 'o':
		request->output = optarg;
		break;
	case 'd':
		request->duration = parse_duration(optarg);
		break;
	case 'F':
		options->frequency = (u32)cli_number("-F", optarg, 1, FREQUENCY_MAX);
		options->must_sample = true;
		break;
	case OPTION_CALL_GRAPH:
		options->stack_size = parse_call_graph(optarg);
		options->must_sample = true;
		break;
	case OPTION_NS:
		options->ns = optarg;
		options->must_sample = true;
		break;
	case OPTION_SOURCE:
		if (!live_source_parse(optarg, &options->source))
			cli_usage("--source takes auto, module or procfs, not '%s'", optarg);
		break;
	case OPTION_LINES:
		options->lines = true;
		break;
	case OPTION_NO_HOLD:
		options->no_hold = true;
		break;
	case OPTION_MAX_SIZE:
		request->max_size = parse_size(optarg);
		break;
	case OPTION_READY_FILE:
		request->ready_file = optarg;
		break;
	case OPTION_READY_FD:
		request->ready_fd = parse_ready_fd(optarg);
		break;
	}
}

static enum status run(int argc, char **argv)
{
	struct record_request request = {
		.options.frequency = DEFAULT_FREQUENCY,
		.output = DEFAULT_CAPTURE,
		.ready_fd = -1,
	};
	bool no_samples = false;

	/* perf's -a and -g are what this does anyway. */
	for (int option; (option = cli_next_option(argc, argv, "+o:d:F:ag", longs)) != -1;) {
		no_samples |= option == OPTION_NO_SAMPLES;
		take_option(&request, option);
	}
	if (no_samples && request.options.must_sample)
		cli_usage("--no-samples cannot go with -F, --call-graph or --ns");
	if (no_samples) {
		request.options.frequency = 0;
		request.options.must_sample = true;
	}
	if (!*request.output)
		cli_usage("-o needs a file name");
	if (request.ready_fd == STDOUT_FILENO && !strcmp(request.output, "-"))
		cli_usage("--ready-fd 1 cannot go with -o -");
	if (optind < argc)
		request.command = argv + optind;
	return record_run(&request);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample all CPUs, and save tasks and symbols with the samples",
	.help = help,
	.run = run,
};
