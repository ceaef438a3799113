// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump-read: the stream of the running system or of a capture, as a capture or as events. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include <nsstatedump/abi.h>

#include "base/output.h"
#include "capture/reader.h"
#include "cmd/common/cli.h"
#include "cmd/common/protect.h"
#include "live/live.h"
#include "cmd/read/pump.h"

static const char help[] =
	"Usage: nsdump-read [OPTION]...\n"
	"Write a statedump: every task's ids at every PID namespace level.\n"
	"It is text on a terminal, and a binary capture in a pipe or a file.\n"
	"\n"
	"  -f, --follow            then births, execs, renames and exits, until stopped\n"
	"      --text              write text, an event on each line\n"
	"      --json              write JSON Lines\n"
	"      --ctf DIR           write a CTF 1.8 trace into a new or empty folder\n"
	"  -i, --input CAPTURE     read a saved capture instead; - is standard input\n"
	"      --source SOURCE     module, procfs, or auto: the module if it can be used\n"
	"  -b, --buffer-size SIZE  the module's buffer, 16K to 64M (4M when following)\n"
	"  -h, --help              show this help\n"
	"  -V, --version           show the version\n"
	"\n"
	"Examples:\n"
	"  nsdump-read | babeltrace2 /dev/stdin\n"
	"  nsdump-read --follow > tasks.nsdump\n";

enum {
	OPTION_TEXT = 0x100,
	OPTION_JSON,
	OPTION_CTF,
	OPTION_SOURCE,
};

struct options {
	struct live_options live;
	const char *live_option; /* the last one that makes sense only for the running system */
	const char *input;
	const char *format_option; /* NULL for the default */
	enum event_format format;
	const char *folder;
};

static u32 parse_buffer_size(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	const char *unit = text + digits;
	u64 size = digits && digits < 10 ? strtoull(text, NULL, 10) : 0;

	if (!strcasecmp(unit, "K") || !strcasecmp(unit, "KiB"))
		size <<= 10;
	else if (!strcasecmp(unit, "M") || !strcasecmp(unit, "MiB"))
		size <<= 20;
	else if (*unit)
		size = 0;
	if (size < NSD_BUFFER_MIN || size > NSD_BUFFER_MAX)
		cli_usage("--buffer-size takes a size from %uK to %uM, not '%s'",
			  NSD_BUFFER_MIN >> 10, NSD_BUFFER_MAX >> 20, text);
	return (u32)size;
}

static void set_format(struct options *options, const char *option, enum event_format format)
{
	if (options->format_option && options->format != format)
		cli_usage("%s and %s exclude each other", options->format_option, option);
	options->format_option = option;
	options->format = format;
}

static void take_option(struct options *options, int option)
{
	switch (option) {
	case 'f':
		options->live.follow = true;
		options->live_option = "--follow";
		break;
	case 'b':
		options->live.buffer_size = parse_buffer_size(optarg);
		options->live_option = "--buffer-size";
		break;
	case OPTION_SOURCE:
		if (!live_source_parse(optarg, &options->live.source))
			cli_usage("--source takes auto, module or procfs, not '%s'", optarg);
		options->live_option = "--source";
		break;
	case 'i':
		options->input = optarg;
		break;
	case OPTION_TEXT:
		set_format(options, "--text", EVENT_FORMAT_TEXT);
		break;
	case OPTION_JSON:
		set_format(options, "--json", EVENT_FORMAT_JSON);
		break;
	case OPTION_CTF:
		set_format(options, "--ctf", EVENT_FORMAT_CTF);
		options->folder = optarg;
		break;
	default:
		cli_print_and_exit("nsdump-read " NSDUMP_VERSION "\n");
	}
}

static void parse_options(struct options *options, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "follow", no_argument, NULL, 'f' },
		{ "text", no_argument, NULL, OPTION_TEXT },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "ctf", required_argument, NULL, OPTION_CTF },
		{ "input", required_argument, NULL, 'i' },
		{ "source", required_argument, NULL, OPTION_SOURCE },
		{ "buffer-size", required_argument, NULL, 'b' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option;

	while ((option = cli_next_option(argc, argv, "fi:b:V", longs)) != -1)
		take_option(options, option);
	cli_no_operands(argc, argv);
	if (options->input && options->live_option)
		cli_usage("%s is for the running system, and cannot go with -i",
			  options->live_option);
	if (options->folder && (!*options->folder || !strcmp(options->folder, "-")))
		cli_usage("--ctf takes the name of a folder");
}

static struct error *open_source(const struct options *options, struct source **ret)
{
	struct input *in;

	if (options->live.follow)
		pump_stop_on_signal();
	if (!options->input)
		return live_open(&options->live, ret);
	return input_open(options->input, &in) ?: capture_reader_create(in, ret);
}

static struct error *open_target(const struct options *options, struct read_target *target)
{
	unsigned int flags = output_flags_for_input(options->input) | OUTPUT_COMMAND_LINES;
	CLEANUP(output_deinit) struct output out = { 0 };

	target->to_stdout = !options->folder;
	/* Or the next file that we open would take its place. */
	if (target->to_stdout && fcntl(STDOUT_FILENO, F_GETFD) < 0)
		return error_errno("cannot write standard output");
	if (options->format_option)
		return event_writer_create(options->format, options->folder, flags,
					   &target->events);
	if (isatty(STDOUT_FILENO))
		return event_writer_create(EVENT_FORMAT_TEXT, NULL, flags, &target->events);
	return output_open(&out, NULL, flags | OUTPUT_CAPTURE) ?:
		       capture_writer_create(out.fd, out.name, 0, &target->capture);
}

static struct error *run(const struct options *options)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(target_deinit) struct read_target target = { 0 };
	struct error *err = protect_input(options->input, options->folder ?: "-");

	err = err ?: open_target(options, &target);
	err = err ?: open_source(options, &source);
	return err ? err : pump(source, &target, !options->input);
}

int main(int argc, char **argv)
{
	struct options options = { .live.start_namer = namer_start_child };

	cli_set_program("nsdump-read", help);
	/* A file size limit is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	parse_options(&options, argc, argv);
	return (int)cli_finish(run(&options));
}
