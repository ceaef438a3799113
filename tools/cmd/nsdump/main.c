// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump: finds the subcommand. */
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "base/buf.h"
#include "cmd/common/cli.h"
#include "ebpf/object.h"

#define LONGEST_GUESS 32

#ifdef STATIC_RECORDER
#define LACKING "; this static recorder has only record, info and check"
static const struct command *const commands[] = { &record_command, &info_command, &check_command };
#else
#define LACKING ""
static const struct command *const commands[] = {
	&tree_command,	 &list_command,	     &namespaces_command, &who_command,
	&log_command,	 &translate_command, &annotate_command,	  &top_command,
	&record_command, &report_command,    &stat_command,	  &diff_command,
	&export_command, &push_command,	     &symfs_command,	  &info_command,
	&check_command,
};
#endif

static _Noreturn void print_help(void)
{
	static struct buf help;

	buf_add_str(
		&help,
		"Usage: nsdump COMMAND [OPTION]...\n"
		"Show the ids of tasks in every PID namespace, and profile their CPU time.\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		buf_printf(&help, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	buf_add_str(&help, "\n'nsdump COMMAND --help' describes one; --version shows the version.\n"
			   "\nExample:\n"
			   "  nsdump record -d 5 && nsdump tree -i nsdump.data\n");
	cli_print_and_exit(buf_str(&help));
}

/* How many letters must be added, removed or changed. @name is short. */
static size_t edit_distance(const char *word, const char *name)
{
	size_t len = strlen(name), row[LONGEST_GUESS + 1];

	for (size_t j = 0; j <= LONGEST_GUESS; j++)
		row[j] = j;
	for (; *word; word++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= len; j++) {
			size_t changed = diagonal + (*word != name[j - 1]);
			size_t gap = min(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = min(changed, gap);
		}
	}
	return row[len];
}

static const struct command *find_command(const char *word)
{
	const struct command *closest = NULL;
	size_t least = 3;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		size_t distance = edit_distance(word, commands[i]->name);

		if (!distance)
			return commands[i];
		if (*word && !strncmp(word, commands[i]->name, strlen(word)))
			distance = 1;
		if (distance < least) {
			least = distance;
			closest = commands[i];
		}
	}
	if (closest)
		cli_usage("unknown command '%s'; did you mean '%s'?", word, closest->name);
	cli_usage("unknown command '%s'" LACKING, word);
}

int main(int argc, char **argv)
{
	const struct command *command;

	/* Only for the width of characters and the drawing of lines: numbers stay plain. */
	setlocale(LC_CTYPE, "");
	/* A file size limit is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	ebpf_log_to(stderr);
	if (argc < 2)
		cli_usage("name a command, such as 'tree'");
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
		cli_print_and_exit("nsdump " NSDUMP_VERSION "\n");
	if (!strcmp(argv[1], "help") && argc > 2)
		cli_print_and_exit(find_command(argv[2])->help);
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		print_help();
	command = find_command(argv[1]);
	cli_set_command(command);
	return (int)command->run(argc - 1, argv + 1);
}
