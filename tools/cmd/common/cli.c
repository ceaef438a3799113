// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/cli.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

#include "base/hash.h"
#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "live/live.h"

#define PROGRESS_DELAY (500 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"
#define FIRST_ROW 0x100 /* what getopt_long() gives for the first row's name; above all letters */

static const char *program = "nsdump";
static const struct command *current;
static struct table *warnings;
static bool progress_shown;

void cli_set_program(const char *name, const char *help)
{
	static struct command whole;

	whole.help = help;
	program = name;
	current = &whole;
}

void cli_set_command(const struct command *command)
{
	current = command;
}

static void add_name(struct buf *buf)
{
	buf_add_str(buf, program);
	if (current && current->name)
		buf_printf(buf, " %s", current->name);
}

/* There is nobody to tell if stderr fails. */
static void put_message(struct buf *line)
{
	error_free(write_all(STDERR_FILENO, "standard error", line->data, line->len));
}

/* A newline before two spaces is ours: it starts an item of a list. Any other is escaped. */
static void add_message(struct buf *line, const char *fmt, va_list args)
{
	char *text, *item, *next;

	add_name(line);
	buf_add_str(line, ": ");
	if (vasprintf(&text, fmt, args) < 0) {
		buf_add_str(line, "out of memory");
		return;
	}
	for (item = text; (next = strstr(item, "\n  ")); item = next + 1) {
		*next = '\0';
		text_add_printable(line, item);
		buf_add_char(line, '\n');
	}
	text_add_printable(line, item);
	free(text);
}

void cli_warn_once(struct table *said)
{
	warnings = said;
}

static bool is_repeat(const struct buf *line)
{
	u64 hash = hash_bytes(line->data, line->len, 0);

	if (table_get(warnings, hash))
		return true;
	if (!table_put(warnings, hash, true))
		table_deinit(warnings);
	return false;
}

void cli_warn(const char *fmt, ...)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	va_list args;

	cli_progress_done();
	va_start(args, fmt);
	add_message(&line, fmt, args);
	va_end(args);
	buf_add_char(&line, '\n');
	if (!warnings || !is_repeat(&line))
		put_message(&line);
}

enum status cli_finish(struct error *err)
{
	cli_progress_done();
	if (!err)
		return STATUS_DONE;
	cli_warn("%s", err->message);
	error_free(err);
	return STATUS_FAILED;
}

_Noreturn void cli_usage(const char *fmt, ...)
{
	struct buf line = { 0 };
	va_list args;

	va_start(args, fmt);
	add_message(&line, fmt, args);
	va_end(args);
	buf_add_str(&line, "\nSee '");
	add_name(&line);
	buf_add_str(&line, " --help'.\n");
	put_message(&line);
	buf_deinit(&line);
	exit(STATUS_USAGE);
}

_Noreturn void cli_print_and_exit(const char *text)
{
	exit((int)cli_finish(write_all(STDOUT_FILENO, "standard output", text, strlen(text))));
}

static _Noreturn void reject_option(char **argv, int result)
{
	const char *word = argv[optind - 1];
	bool is_long = text_skip_prefix(word, "--");

	if (optopt == 'h' || !strcmp(word, "--help"))
		cli_print_and_exit(current->help);
	if (result == ':')
		cli_usage("%s needs a value", word);
	if (optopt && is_long && strchr(word, '='))
		cli_usage("%.*s takes no value", (int)strcspn(word, "="), word);
	if (optopt)
		cli_usage("unknown option -%c", optopt);
	cli_usage("unknown or ambiguous option %s", word);
}

/* Another option that has set the same text, or NULL. */
static const struct cli_option *other_given(const struct cli_option *option,
					    const struct cli_option *all, size_t count)
{
	for (const struct cli_option *other = all; other < all + count; other++)
		if (other != option && other->given && other->text && other->text == option->text)
			return other;
	return NULL;
}

static void take_option(struct cli_option *option, const struct cli_option *other)
{
	if (other)
		cli_usage("--%s cannot go with --%s", option->name, other->name);
	if (option->implies)
		optarg = (char *)option->implies;
	if (option->text && option->given && strcmp(*option->text, optarg) != 0)
		cli_usage("--%s takes one value, but was given '%s' and '%s'", option->name,
			  *option->text, optarg);
	option->given = true;
	if (option->flag)
		*option->flag = true;
	else if (option->text)
		*option->text = optarg;
	else if (!vec_push(option->list, optarg))
		exit((int)cli_finish(error_oom()));
}

char **cli_parse(int argc, char **argv, struct cli_option *options, size_t count, int most_operands)
{
	AUTO_FREE struct option *longs = calloc(count + 1, sizeof(*longs));
	CLEANUP(buf_deinit) struct buf shorts = { 0 };
	int result;

	/* The colon makes getopt_long() keep quiet, and tell a missing value from a wrong option. */
	buf_add_str(&shorts, most_operands == CLI_COMMAND_LINE ? "+:" : ":");
	for (size_t i = 0, named = 0; longs && i < count; i++) {
		if (options[i].letter)
			buf_printf(&shorts, "%c%s", options[i].letter, options[i].flag ? "" : ":");
		if (options[i].name)
			longs[named++] =
				(struct option){ .name = options[i].name,
						 .has_arg = !options[i].flag && !options[i].implies,
						 .val = FIRST_ROW + (int)i };
	}
	if (!longs || shorts.failed)
		exit((int)cli_finish(error_oom()));
	while ((result = getopt_long(argc, argv, buf_str(&shorts), longs, NULL)) != -1) {
		if (result == '?' || result == ':')
			reject_option(argv, result);
		for (size_t i = 0; i < count; i++)
			if (result == FIRST_ROW + (int)i || result == options[i].letter)
				take_option(&options[i], other_given(&options[i], options, count));
	}
	for (size_t i = 0; i < count && !most_operands && optind < argc; i++)
		if (options[i].or_operand && !options[i].given &&
		    !other_given(&options[i], options, count))
			*options[i].text = argv[optind++];
	if (most_operands != CLI_COMMAND_LINE && argc - optind > most_operands)
		cli_usage("unexpected argument '%s'", argv[optind + most_operands]);
	return argv + optind;
}

const struct live_source *cli_live_source(const char *text)
{
	const struct live_source *source = NULL;

	if (text && !live_source_parse(text, &source))
		cli_usage("--source takes auto, module, bpf or procfs, not '%s'", text);
	return source;
}

u64 cli_number(const char *option, const char *text, u64 low, u64 high)
{
	u64 value;

	if (!text_parse_u64(text, high, &value) || value < low)
		cli_usage("%s takes a whole number from %llu to %llu, not '%s'", option, low, high,
			  text);
	return value;
}

static bool is_capable_terminal(int fd)
{
	const char *term = getenv("TERM");

	return isatty(fd) && !(term && !strcmp(term, "dumb"));
}

bool cli_use_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR");

	return is_capable_terminal(fd) && !(refusal && *refusal);
}

void cli_progress(const char *fmt, ...)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	static u64 due;
	va_list args;
	u64 now;

	if (due == UINT64_MAX)
		return;
	now = times_now(CLOCK_MONOTONIC_COARSE);
	if (!due)
		due = is_capable_terminal(STDERR_FILENO) ? now + PROGRESS_DELAY : UINT64_MAX;
	if (now < due)
		return;
	due = now + PROGRESS_INTERVAL;
	buf_add_str(&line, ERASE_LINE);
	va_start(args, fmt);
	add_message(&line, fmt, args);
	va_end(args);
	put_message(&line);
	progress_shown = true;
}

void cli_progress_done(void)
{
	if (progress_shown)
		error_free(
			write_all(STDERR_FILENO, "standard error", ERASE_LINE, strlen(ERASE_LINE)));
	progress_shown = false;
}
