/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live sources of a recording as one stream in time order, without its end record. */
#ifndef NSDUMP_RECORD_INTAKE_H
#define NSDUMP_RECORD_INTAKE_H

#include <poll.h>

#include "live/hold.h"
#include "perf/sampler.h"
#include "record/deep_stacks.h"
#include "record/options.h"
#include "record/prefetch.h"
#include "record/recording.h"

#define INTAKE_FDS 5

struct intake {
	struct source *stream;
	struct nsd_stream_start start; /* its numbers, not its text */
	struct sampler *sampler; /* NULL if perf events are not allowed */
	struct hold *hold; /* or NULL */
	struct deep_stacks *deep; /* or NULL */
	struct source *filter, *cgroups; /* stages of `stream`, or NULL */
	struct prefetch tasks;
	struct prefetch held;
	struct prefetch waits; /* time off the CPU, if that is wanted */
};

/*
 * Writes the start record, and notes on what is lacking, to @recording. @intake starts as all zeros, and
 * needs intake_deinit() on failure too.
 */
struct error *intake_init(struct intake *intake, const struct record_options *options,
			  struct recording *recording);
void intake_deinit(struct intake *intake);

/* Sampling begins. */
struct error *intake_start(struct intake *intake);
/* Fetches what the kernel has, for `stream` to give. Sets *@more if it had to leave some. */
struct error *intake_pump(struct intake *intake, bool *more);
/* Whether only samples can be waiting, and a descriptor will tell of anything more pressing. */
bool intake_is_calm(const struct intake *intake);
void intake_fds(const struct intake *intake, struct pollfd fds[INTAKE_FDS]);

#endif
