/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What sampler.c and sampler_gaps.c share. */
#ifndef NSDUMP_PERF_SAMPLER_INTERNAL_H
#define NSDUMP_PERF_SAMPLER_INTERNAL_H

#include "base/heap.h"
#include "perf/events.h"
#include "perf/ring_decoder.h"
#include "perf/sampler.h"

struct ring_lane {
	struct perf_set *set; /* NULL in the lane of our own remarks */
	struct perf_decoder decoder;
	struct buf fetched;
	/* Taken over from `fetched` when it is used up, so that no pump moves a record that is out. */
	struct buf giving;
	size_t next;
};

struct sampler {
	struct source source;
	struct perf_events events;
	VEC(struct ring_lane) lanes; /* for remarks, then each CPU's of one set after another */
	struct heap heap; /* the lanes that have a record, earliest first */
	struct perf_scratch scratch;
	u64 fetched_until;
	int epoll;
	bool stopping, stopped;
	bool failed;

	/* For sampler_gaps.c. */
	u64 drained_at, reviewed_at, started_at;
	u64 stall, stall_ended; /* the last long time between two drains */
	u32 told; /* what is said only once */
};

/* The lanes of one CPU: one for each set. */
struct cpu_lanes {
	struct ring_lane *at[PERF_SETS_MAX];
	size_t len;
};

struct cpu_lanes sampler_lanes_of(struct sampler *sampler, size_t cpu);
/* Has sampler_fd() watch a CPU whose events were just opened. */
struct error *sampler_watch_cpu(struct sampler *sampler, size_t cpu);
/* Empties the lane's ring, if it has one. */
void sampler_drain(struct sampler *sampler, struct ring_lane *lane);

/* Before the lane's event is closed: takes what is left, and counts what the kernel has not told. */
void sampler_settle(struct sampler *sampler, struct ring_lane *lane);
/* After all rings were drained at @now: follows CPUs that come and go, and explains losses. */
void sampler_review(struct sampler *sampler, u64 now);
void sampler_explain(struct sampler *sampler, u64 now);

#endif
