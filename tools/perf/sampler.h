/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * perf's rings on all CPUs as one source, without a start or end record: samples, mappings with no
 * file_id, new kernel symbols, losses and notes. An NSD_MAP with NSD_MAP_EXEC marks the moment
 * when an address space is replaced, which is before the new program is mapped. Tasks in its
 * lifecycle events have only their ids at level 0.
 */
#ifndef NSDUMP_PERF_SAMPLER_H
#define NSDUMP_PERF_SAMPLER_H

#include "capture/source.h"
#include "perf/event_names.h"

/* The user registers that go with a sample's stack, by perf's numbers. */
#if defined(__x86_64__)
#define SAMPLER_REGS 0xff0fffULL /* all but the data segment registers, which perf refuses */
#elif defined(__aarch64__)
#define SAMPLER_REGS ((1ULL << 33) - 1)
#else
#define SAMPLER_REGS 0
#endif
#define SAMPLER_HAS_STACKS (SAMPLER_REGS != 0)

#define SAMPLER_EVENTS_MAX 8

struct sampler_event {
	const char *name;
	struct perf_event_attr attr; /* from perf_parse_event() */
	u64 period; /* 0 to sample it by frequency */
};

struct sampler_options {
	const struct sampler_event *events; /* numbered from 0; without any, cpu-clock */
	size_t nr_events;
	u32 frequency; /* in Hz; 0 for no samples */
	u32 stack_size; /* bytes of user stack to keep with each sample, or 0 */
	bool lifecycle; /* births, execs, renames and exits too */
};

struct sampler;

/* Follows mappings from now on. EACCES if this user may not use perf events at all. */
struct error *sampler_create(const struct sampler_options *options, struct sampler **ret);
/* Destroying the source destroys the sampler. */
struct source *sampler_source(struct sampler *sampler);
struct error *sampler_start(struct sampler *sampler);
/* Runs a BPF program at each sample but a tracepoint's. @program stays the caller's, and open. */
struct error *sampler_attach_program(struct sampler *sampler, int program);
/* A bit for the number of each event that is a tracepoint. */
u32 sampler_tracepoints(struct sampler *sampler);

/*
 * Empties the rings into memory. The source gives only what this has
 * fetched, so that the rings can be served while a merge holds it back. Call it every 50 ms, and
 * when sampler_fd() is readable.
 */
void sampler_pump(struct sampler *sampler);
int sampler_fd(const struct sampler *sampler);

#endif
