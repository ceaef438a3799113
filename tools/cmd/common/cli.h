/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of nsdump share: messages, exit statuses and option parsing. */
#ifndef NSDUMP_CMD_COMMON_CLI_H
#define NSDUMP_CMD_COMMON_CLI_H

#include <limits.h>

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

enum status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_NO_ID = 3,
	STATUS_AMBIGUOUS = 4,
};

struct command {
	const char *name;
	const char *summary; /* one line, for nsdump --help */
	const char *help; /* usage, options and an example */
	enum status (*run)(int argc, char **argv); /* argv[0] is the name */
};

/* Each is in the file of its name, and has a row in nsdump/main.c. */
extern const struct command annotate_command;
extern const struct command check_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command info_command;
extern const struct command list_command;
extern const struct command log_command;
extern const struct command namespaces_command;
extern const struct command push_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command stat_command;
extern const struct command symfs_command;
extern const struct command top_command;
extern const struct command translate_command;
extern const struct command tree_command;
extern const struct command who_command;

/* Whose name messages carry, and whose help -h prints. */
void cli_set_program(const char *name, const char *help);
void cli_set_command(const struct command *command);

/* For help and version texts. */
_Noreturn void cli_print_and_exit(const char *text);

/* A line on stderr, after "nsdump COMMAND: ". Users' text in it is made printable. */
void cli_warn(const char *fmt, ...) PRINTF(1, 2);
/* While @said is not NULL, cli_warn() keeps a hash of each line there, and prints none twice. */
void cli_warn_once(struct table *said);
/* Prints and frees @err. STATUS_DONE if it is NULL, else STATUS_FAILED. */
enum status cli_finish(struct error *err);
/* Prints the complaint and where help is, and exits with STATUS_USAGE. */
_Noreturn void cli_usage(const char *fmt, ...) PRINTF(1, 2);

/* A row of a command's table of options. It sets one of `flag`, `text` and `list`. */
struct cli_option {
	const char *name; /* or NULL */
	char letter; /* or 0 */
	bool *flag; /* becomes true */
	const char **text; /* gets the value; a second, different one is refused */
	struct string_list *list; /* gets every value */
	const char *implies; /* the option takes no value, and its `text` gets this one */
	bool or_operand; /* a command that takes no operand takes one as this `text` */
	bool given;
};

#define CLI_ANY_OPERANDS INT_MAX
#define CLI_COMMAND_LINE (-1) /* the first operand ends the options */

/* Deals with -h, --help and usage errors itself. Gives the operands, which end with NULL. */
char **cli_parse(int argc, char **argv, struct cli_option *options, size_t count,
		 int most_operands);
/* The value of --source, or a usage error. NULL for "auto", and for NULL. */
const struct live_source *cli_live_source(const char *text);
/* The value of @option, or a usage error. */
u64 cli_number(const char *option, const char *text, u64 low, u64 high);

/* Whether @fd is a terminal on which colour is welcome. */
bool cli_use_colour(int fd);
/* A line that rewrites itself on a terminal, once work has taken a while. Cheap to call. */
void cli_progress(const char *fmt, ...) PRINTF(1, 2);
void cli_progress_done(void);

#endif
