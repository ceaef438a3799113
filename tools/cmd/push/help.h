/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For both nsdump and nsdump-push. */
#ifndef NSDUMP_CMD_PUSH_HELP_H
#define NSDUMP_CMD_PUSH_HELP_H

#include "cmd/common/load_profile.h"

/* clang-format off */
#define PUSH_HELP \
"Usage: nsdump push [OPTION]... --pyroscope URL | --otlp URL [FILE]\n" \
"Sends named stacks to a store of profiles, with container and pod labels.\n" \
"In a journal it remembers its place, and sends only what is new.\n\n" \
"  -i, --input FILE       the input; - is standard input (default: " DEFAULT_CAPTURE ")\n" \
HELP_JOURNAL_WIDE \
"  -f, --follow           go on as the journal grows (default input: --journal)\n" \
"      --pyroscope URL    Pyroscope, such as http://localhost:4040\n" \
"      --otlp URL         an OTLP/HTTP collector, such as http://localhost:4318\n" \
"      --label KEY=VALUE  add or replace a label; without a value, remove it\n" \
"      --no-ids           with --otlp, do not tell threads apart\n" \
"      --interval SPAN    the time that one profile covers (default: 1m)\n" \
"      --max-age SPAN     skip what is older; 0 is no limit (default: 1h for\n" \
"                         Pyroscope, and 0 for OTLP)\n" \
"      --state FILE       the place in the journal (default: in ~/.local/state)\n" \
"      --samples FILE     join the samples of perf.data or perf script\n" \
"      --event NAME       the sampled event, if there are several\n\n" \
"Connecting:\n" \
"      --auth FILE        USER:PASSWORD or a token (default: $NSDUMP_PUSH_AUTH)\n" \
"      --headers FILE     a line 'Name: value' for each further header\n" \
"      --ca-file FILE     trust these authorities instead of the system's\n" \
"      --timeout SPAN     for one request (default: 30s)\n" \
"      --retry-for SPAN   then give up (default: 1m; with --follow, never)\n\n" \
HELP_SELECTION "\n" HELP_WAITS "\n" HELP_SYMBOLS "\n" HELP_NAMES "\n" \
"Example:\n" \
"  nsdump push --follow --pyroscope http://localhost:4040\n"
/* clang-format on */

#endif
