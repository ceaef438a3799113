// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump-read: the stream of the running system or of a capture, as a capture or as events. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include <nsstatedump/abi.h>

#include "base/output.h"
#include "cmd/common/cli.h"
#include "cmd/common/protect.h"
#include "ebpf/object.h"
#include "journal/reader.h"
#include "live/live.h"
#include "cmd/common/wait.h"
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
	"  -i, --input CAPTURE     read a capture or a journal; - is standard input\n"
	"      --journal           read the journal in " DEFAULT_JOURNAL "\n"
	"      --source SOURCE     module, bpf, procfs, or auto: the first that works\n"
	"  -b, --buffer-size SIZE  the kernel's buffer, 16K to 64M (4M when following)\n"
	"  -h, --help              show this help\n"
	"  -V, --version           show the version\n"
	"\n"
	"Examples:\n"
	"  nsdump-read | babeltrace2 /dev/stdin\n"
	"  nsdump-read --follow > tasks.nsdump\n";

struct options {
	struct live_options live;
	const char *input;
	const char *format_option; /* NULL for the default */
	bool json;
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

static void set_format(struct options *options, const char *option)
{
	if (options->format_option)
		cli_usage("%s and %s exclude each other", options->format_option, option);
	options->format_option = option;
}

static void parse_options(struct options *options, int argc, char **argv)
{
	const char *source = NULL, *buffer_size = NULL;
	bool text = false, version = false;
	struct cli_option table[] = {
		{ "follow", 'f', .flag = &options->live.follow },
		{ "text", .flag = &text },
		{ "json", .flag = &options->json },
		{ "ctf", .text = &options->folder },
		{ "input", 'i', .text = &options->input },
		{ "journal", .text = &options->input, .implies = DEFAULT_JOURNAL },
		{ "source", .text = &source },
		{ "buffer-size", 'b', .text = &buffer_size },
		{ "version", 'V', .flag = &version },
	};

	cli_parse(argc, argv, table, ARRAY_SIZE(table), 0);
	if (version)
		cli_print_and_exit("nsdump-read " NSDUMP_VERSION "\n");
	options->live.source = cli_live_source(source);
	options->live.buffer_size = buffer_size ? parse_buffer_size(buffer_size) : 0;
	if (text)
		set_format(options, "--text");
	if (options->json)
		set_format(options, "--json");
	if (options->folder)
		set_format(options, "--ctf");
	if (options->input && (source || buffer_size || options->live.follow))
		cli_usage("%s is for the running system, and cannot go with -i",
			  source      ? "--source" :
			  buffer_size ? "--buffer-size" :
					"--follow");
	if (options->folder && (!*options->folder || !strcmp(options->folder, "-")))
		cli_usage("--ctf takes the name of a folder");
}

static struct error *open_source(const struct options *options, struct source **ret)
{
	if (options->live.follow)
		stop_on_signal();
	if (!options->input)
		return live_open(&options->live, ret);
	return journal_or_capture_open(options->input, ret);
}

static struct error *open_target(const struct options *options, struct read_target *target)
{
	unsigned int flags = output_flags_for_input(options->input) | OUTPUT_COMMAND_LINES;
	CLEANUP(output_deinit) struct output out = { 0 };

	target->to_stdout = !options->folder;
	/* Or the next file that we open would take its place. */
	if (target->to_stdout && fcntl(STDOUT_FILENO, F_GETFD) < 0)
		return error_errno("cannot write standard output");
	if (options->folder)
		return ctf_writer_create(options->folder, flags, &target->ctf);
	if (!options->format_option && !isatty(STDOUT_FILENO))
		return output_open(&out, NULL, flags | OUTPUT_CAPTURE) ?:
			       capture_writer_create(out.fd, out.name, 0, &target->capture);
	target->add_line = options->json ? event_add_json : event_add_text;
	return output_open(&target->lines, NULL, flags);
}

static void target_deinit(struct read_target *target)
{
	capture_writer_destroy(target->capture);
	ctf_writer_destroy(target->ctf);
	view_deinit(&target->view);
	output_deinit(&target->lines);
}

static struct error *run(const struct options *options)
{
	CLEANUP(source_cleanup) struct source *source = NULL;
	CLEANUP(target_deinit) struct read_target target = { 0 };
	struct error *err = protect_input(options->input, options->folder ?: "-");

	err = err ?: open_target(options, &target);
	if (!err && target.ctf && options->input && is_journal(options->input))
		err = ctf_writer_follow_wall(target.ctf);
	err = err ?: open_source(options, &source);
	return err ? err : pump(source, &target, !options->input);
}

int main(int argc, char **argv)
{
	struct options options = { .live.start_namer = namer_start_child };

	cli_set_program("nsdump-read", help);
	/* A file size limit is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	ebpf_log_to(stderr);
	parse_options(&options, argc, argv);
	return (int)cli_finish(run(&options));
}
