/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a command that follows a stream until it is interrupted. */
#ifndef NSDUMP_CMD_COMMON_WAIT_H
#define NSDUMP_CMD_COMMON_WAIT_H

#include "capture/source.h"

/* From now on SIGINT or SIGTERM asks to stop. Another, seconds later, kills. */
void stop_on_signal(void);
bool stop_is_asked(void);
/* Sleeps for @ns, or until a stop is asked for, which gives false. */
bool sleep_unless_stopped(u64 ns);
/* Passes such a request on. */
void stop_if_asked(struct source *source);

/*
 * Like source_wait(). With @to_stdout it fails when standard output's reader leaves, which on a
 * quiet system no write would notice.
 */
struct error *wait_for_more(struct source *source, bool to_stdout, int timeout_ms);

#endif
