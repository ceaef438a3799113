/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lengthens the stack of each sample that is deeper than perf's copy, with the pieces that the live
 * source has copied. The pieces themselves go no further. A sample whose pieces were lost keeps
 * perf's copy, and a note at the end counts those.
 */
#ifndef NSDUMP_RECORD_DEEP_STACKS_H
#define NSDUMP_RECORD_DEEP_STACKS_H

#include "capture/source.h"
#include "live/session.h"

struct deep_stacks;

/* @samples is the sampler's source, and is taken over only on success. */
struct error *deep_stacks_create(const struct live_source *live, struct source *samples,
				 struct deep_stacks **ret);
/* Destroying the source destroys the stage. */
struct source *deep_stacks_source(struct deep_stacks *deep);

/* Fetches the pieces that the kernel has. Call it after sampler_pump(). */
struct error *deep_stacks_pump(struct deep_stacks *deep);
/* What to poll, or -1. */
int deep_stacks_fd(const struct deep_stacks *deep);

#endif
