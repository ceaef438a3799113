/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf does not tell of code that mremap() moves. Where the module does not either, a sampled
 * process's address space is compared with /proc/PID/maps from time to time.
 */
#ifndef NSDUMP_RECORD_PROCESSES_MOVES_H
#define NSDUMP_RECORD_PROCESSES_MOVES_H

#include "stacks/mapping.h"

struct process_tracker;
struct recorded_process;

/* Of one process running one program. All zeros is a new one. */
struct moves {
	struct maps_reading *reading; /* or NULL */
	u64 first_read, next_read;
	bool sampled; /* since the last reading */
};

/* Takes each new mapping. False when memory runs out. */
bool moves_note(struct moves *moves, const struct mapping *mapping);
void moves_clear(struct moves *moves);

/* Writes what the last reading found, and starts the next when it is due. */
void moves_poll(struct process_tracker *tracker, struct recorded_process *process);

#endif
