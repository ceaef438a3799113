/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_CMD_READ_PUMP_H
#define NSDUMP_CMD_READ_PUMP_H

#include "capture/source.h"
#include "cmd/read/target.h"

/* From now on SIGINT or SIGTERM asks pump() to stop its source. Another, seconds later, kills. */
void pump_stop_on_signal(void);

/* Moves the whole stream and finishes the target. Tells the user its notes and losses. */
struct error *pump(struct source *source, struct read_target *target, bool live);

#endif
