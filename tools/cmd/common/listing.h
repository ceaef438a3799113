/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The whole of a subcommand that lists rows from a model: options, loading and printing. */
#ifndef NSDUMP_CMD_COMMON_LISTING_H
#define NSDUMP_CMD_COMMON_LISTING_H

#include "cmd/common/columns.h"
#include "cmd/common/load.h"

typedef struct error *(*row_source)(const struct loaded *loaded, struct columns *columns);

enum status listing_run(int argc, char **argv, struct columns *columns, row_source add_rows);

/* clang-format off */
#define HELP_LISTING HELP_INPUT \
"      --at TIME        as of this moment (default: all that the input saw)\n" \
"      --samples FILE   join these samples to the capture\n" \
"      --event NAME     count the samples of this event\n" \
"  -o, --output LIST    these columns; +LIST adds them; 'help' lists them\n" \
"  -n, --noheadings     leave the headings out\n" \
"      --json           JSON, with every column unless -o is given\n" \
"\n" HELP_SELECTION "\n" HELP_NAMES
/* clang-format on */

#endif
