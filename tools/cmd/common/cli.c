// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/cli.h"

#include <stdarg.h>
#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "base/times.h"
#include "base/vec.h"

#define PROGRESS_DELAY (500 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"

static const char *program = "nsdump";
static const struct command *current;
static bool progress_shown;

struct given_value {
	int option;
	char *text;
};

static VEC(struct given_value) given;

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

void cli_warn(const char *fmt, ...)
{
	CLEANUP(buf_deinit) struct buf line = { 0 };
	va_list args;

	cli_progress_done();
	va_start(args, fmt);
	add_message(&line, fmt, args);
	va_end(args);
	buf_add_char(&line, '\n');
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

static void refuse_second_value(int option, const struct option *longs)
{
	while (longs->name && longs->val != option)
		longs++;
	vec_for_each(earlier, &given) {
		if (earlier->option != option || !strcmp(earlier->text, optarg))
			continue;
		cli_usage("%s%s takes one value, but was given '%s' and '%s'",
			  longs->name ? "--" : "-", longs->name ?: (char[]){ (char)option, '\0' },
			  earlier->text, optarg);
	}
	if (!vec_push(&given, (struct given_value){ .option = option, .text = optarg }))
		exit((int)cli_finish(error_oom()));
}

char *cli_list_value(void)
{
	return given.at[--given.len].text;
}

int cli_next_option(int argc, char **argv, const char *shorts, const struct option *longs)
{
	bool in_order = *shorts == '+';
	char quiet[128];
	int result;

	/* The colon makes getopt_long() keep quiet, and tell a missing value from a wrong option. */
	snprintf(quiet, sizeof(quiet), "%s:%s", in_order ? "+" : "", shorts + in_order);
	optarg = NULL;
	result = getopt_long(argc, argv, quiet, longs, NULL);
	if (result == '?' || result == ':')
		reject_option(argv, result);
	if (result != -1 && optarg)
		refuse_second_value(result, longs);
	return result;
}

void cli_no_operands(int argc, char **argv)
{
	if (optind < argc)
		cli_usage("unexpected argument '%s'", argv[optind]);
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
