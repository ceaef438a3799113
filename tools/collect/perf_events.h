/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens the best perf events that this machine and this user allow. For sampler.c. */
#ifndef NSDUMP_COLLECT_PERF_EVENTS_H
#define NSDUMP_COLLECT_PERF_EVENTS_H

#include "base/vec.h"
#include "capture/record.h"
#include "collect/perf_ring.h"

struct perf_cpu {
	int cpu;
	int fd;
	struct perf_ring ring;
};

struct perf_extra {
	size_t index; /* in `cpus` */
	int fd;
};

/* The same event on every CPU. A flood of samples must not push out mappings, so each has a set. */
struct perf_set {
	struct perf_event_attr attr;
	VEC(struct perf_cpu) cpus;
	/* For a user who may not watch whole CPUs: an event per task and CPU, into the same rings. */
	VEC(struct perf_extra) extras;
};

struct perf_events {
	struct perf_set tracking; /* mappings, births and exits; running once opened */
	struct perf_set sampling; /* stopped at first; without CPUs if the frequency is 0 */
	bool own_tasks_only;
};

/*
 * @stack_size is how much user stack goes with each sample, or 0. What had to be given up is told
 * in NSD_NOTE records in @notes. EACCES if nothing is allowed. @events starts as all zeros, and
 * needs perf_events_close() on failure too.
 */
struct error *perf_events_open(struct perf_events *events, u32 frequency, u32 stack_size,
			       struct buf *notes);
void perf_events_close(struct perf_events *events);

struct error *perf_set_switch(struct perf_set *set, bool on);
/* How many records did not fit in one CPU's ring; 0 before Linux 6.0. */
u64 perf_set_lost(const struct perf_set *set, size_t index);

#endif
