/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds the counters of containers' cgroups to a live stream. It never waits: a child reads them. */
#ifndef NSDUMP_RECORD_CGROUPS_STAGE_H
#define NSDUMP_RECORD_CGROUPS_STAGE_H

#include "capture/source.h"

/*
 * Passes @inner's records through. Each container that they name is read every @period, at its end
 * and at the stream's. Takes @inner over, also on failure. The process must have one thread.
 */
struct error *cgroup_stage_wrap(struct source *inner, u64 period, struct source **ret);

/* The stream's end then waits only briefly for the last readings. */
void cgroup_stage_hurry(struct source *source);

#endif
