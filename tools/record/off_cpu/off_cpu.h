/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The time that tasks spend off the CPU, as a source of samples without a start or end record. They
 * have registers and a stack, like those of perf's events. Ids are those of the caller's PID
 * namespace.
 */
#ifndef NSDUMP_RECORD_OFF_CPU_OFF_CPU_H
#define NSDUMP_RECORD_OFF_CPU_OFF_CPU_H

#include "capture/source.h"

struct off_cpu_options {
	u32 frequency; /* that of the clock's samples, in Hz, which these keep in proportion to */
	u32 stack_size; /* the most bytes of user stack to keep with each sample, or 0 */
	u64 sweep_period; /* a wait that goes on is reported so often, in nanoseconds */
	u16 number; /* of the event */
};

/* The error says what this machine or this user lacks. */
struct error *off_cpu_open(const struct off_cpu_options *options, struct source **ret);
/* Time counts from now until the source is stopped. */
struct error *off_cpu_start(struct source *source);

/* For a language's runtime: see run_at_waits() in stacks/runtime.h. The descriptors stay open. */
int off_cpu_program_type(struct source *source);
struct error *off_cpu_add_programs(struct source *source, int after_wait, int link);

#endif
