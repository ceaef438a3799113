/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens the perf events that this user may have. For sampler.c. */
#ifndef NSDUMP_PERF_EVENTS_H
#define NSDUMP_PERF_EVENTS_H

#include "base/vec.h"
#include "perf/decode.h"
#include "perf/ring.h"
#include "perf/sampler.h"

struct perf_cpu {
	int fd; /* -1 while the CPU is offline */
	struct perf_ring ring;
};

struct perf_extra {
	size_t cpu;
	int fd;
};

/* The same event on every CPU. A flood of samples must not push out mappings, so each has a set. */
struct perf_set {
	const char *name; /* NULL for tracking */
	struct perf_event_attr attr;
	u32 frequency; /* what its rings are sized for */
	size_t ring_size;
	bool running;
	int program; /* a BPF program that runs at each sample; 0 for none */
	VEC(struct perf_cpu) cpus; /* by number: all that the machine can have */
	/* For a user who may not watch whole CPUs: an event per task and CPU, into the same rings. */
	VEC(struct perf_extra) extras;
};

#define PERF_SETS_MAX (1 + SAMPLER_EVENTS_MAX)

struct perf_events {
	union {
		struct perf_set sets[PERF_SETS_MAX];
		struct perf_set tracking; /* mappings, births and exits; running once opened */
	};
	size_t nr_sets; /* the others sample, and are stopped at first */
	bool own_tasks_only;
	bool user_only; /* the kernel may not be sampled */
	/* Both for want of memory that may be locked. */
	bool small_rings;
	bool online_only;
};

#define for_each_set_from(set, events, first)                 \
	for (struct perf_set *set = (events)->sets + (first); \
	     set < (events)->sets + (events)->nr_sets; set++)
#define for_each_set(set, events) for_each_set_from(set, events, 0)
#define for_each_sampling_set(set, events) for_each_set_from(set, events, 1)

/*
 * What had to be given up is told in NSD_NOTE records in @notes. EACCES if nothing is allowed.
 * @events starts as all zeros, and needs perf_events_close() on failure too.
 */
struct error *perf_events_open(struct perf_events *events, const struct sampler_options *options,
			       struct buf *notes);
void perf_events_close(struct perf_events *events);

/*
 * A CPU that goes offline loses its events for good, unless they are for own tasks only. These tell
 * that, and replace them. Opening gives ENODEV while the CPU is offline.
 */
bool perf_events_cpu_works(const struct perf_events *events, size_t cpu);
void perf_events_close_cpu(struct perf_events *events, size_t cpu);
struct error *perf_events_open_cpu(struct perf_events *events, size_t cpu);

/* Also for the CPUs that come later. @program must stay open. */
struct error *perf_set_attach_program(struct perf_set *set, int program);
/* Ends a pause that the kernel has imposed on one CPU's event. */
void perf_set_resume(const struct perf_set *set, size_t cpu);
struct error *perf_set_switch(struct perf_set *set, bool on);
/* How many records did not fit in one CPU's ring; 0 before Linux 6.0. */
u64 perf_set_lost(const struct perf_set *set, size_t cpu);

/* A descriptor, or -1 and errno. It takes out of @attr's read_format what the kernel lacks. */
int perf_open(struct perf_event_attr *attr, pid_t tid, int cpu);
/* For events.c. */
void perf_events_attach_own_tasks(struct perf_events *events, struct buf *notes);

#endif
