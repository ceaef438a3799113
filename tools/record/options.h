/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef NSDUMP_RECORD_OPTIONS_H
#define NSDUMP_RECORD_OPTIONS_H

#include "live/live.h"
#include "model/scope_tasks.h"
#include "perf/sampler.h"

struct record_options {
	const struct live_source *source;
	struct sampler_event events[SAMPLER_EVENTS_MAX]; /* without any, cpu-clock */
	size_t nr_events;
	/* If not 0, time off the CPU is sampled too, and a wait that goes on is told so often. */
	u64 wait_period;
	u32 frequency; /* in Hz; 0 for no samples, and then every file is saved */
	u32 stack_size; /* bytes of user stack to keep with each sample, or 0 */
	bool unwind; /* that stack is unwound while recording, and only addresses are saved */
	bool must_sample; /* fail if that is not allowed, rather than record only tasks */
	bool lines;
	bool no_hold;
	bool own_stacks; /* the recorder's own samples keep their user frames */
	bool no_arguments; /* of a command line, keep only the program's path */
	u64 cgroup_period; /* how often containers' cgroups are read, in nanoseconds; 0 is never */
	/* These two are for a recorder that is left on, in nanoseconds. 0 is never. */
	u64 dump_period; /* for what no event tells, such as a move to another cgroup */
	u64 forget_after; /* a file that nothing maps; sooner if there are many */
	const char *ns; /* whose samples to keep; NULL for all */
	/* Or only those of these processes and their descendants. See recorder_add_process(). */
	const struct task_choice *processes;
	void (*tell)(const char *note); /* gets each note as it is recorded */
};

static inline bool record_is_narrow(const struct record_options *options)
{
	return options->ns || options->processes;
}

#endif
