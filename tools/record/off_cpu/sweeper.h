/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A child process that runs a BPF task iterator at intervals. To read another task's stack can take
 * for ever, such as when a file system hangs with that task's memory locked.
 */
#ifndef NSDUMP_RECORD_OFF_CPU_SWEEPER_H
#define NSDUMP_RECORD_OFF_CPU_SWEEPER_H

#include "base/child.h"

enum sweeper_state {
	SWEEPER_RUNNING,
	SWEEPER_FINISHED,
	SWEEPER_FAILED,
};

/* Runs the iterator of @link once, in this process. False with errno. */
bool sweep_tasks(int link);

struct sweep_plan {
	int link;
	int first_link; /* of an iterator that runs before that one each time, or -1 */
	u64 period; /* in nanoseconds */
	volatile u64 *began; /* shared memory, which gets the time at the start of each sweep */
};

/* child_stop() ends it. */
struct error *sweeper_start(struct child *child, const struct sweep_plan *plan);
/* Sets its first_link. False with errno. */
bool sweeper_add(const struct child *child, int link);
/* Asks for a last sweep, at once. */
void sweeper_finish(const struct child *child);
/* Does not wait. Ask no more once it is not running. */
enum sweeper_state sweeper_state(const struct child *child);

#endif
