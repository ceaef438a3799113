/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The clocks of the initial time namespace, as seen from any other. */
#ifndef NSDUMP_BASE_HOST_CLOCK_H
#define NSDUMP_BASE_HOST_CLOCK_H

#include <nsstatedump/records.h>

#include "base/util.h"

/* The kernel gives these initial namespaces fixed inode numbers. */
#define INITIAL_PID_NS 0xeffffffcU
#define INITIAL_USER_NS 0xeffffffdU
#define INITIAL_TIME_NS 0xeffffffaU

/* What a time namespace adds to the clocks. */
struct time_offsets {
	s64 monotonic;
	s64 boottime;
};

/*
 * The offsets of the time namespace @inum, if the process at @dirfd tells them: /proc shows those
 * of a process's future children, which need not be its own.
 */
bool clocks_offsets_at(int dirfd, u32 inum, struct time_offsets *offsets);

/* This process's, read once. Zeros where /proc does not tell. */
struct time_offsets clocks_own_offsets(void);

/* Now, on the clock of records: CLOCK_MONOTONIC without this process's time namespace. */
u64 host_now(void);

/* Fills in the realtime and boottime offsets. */
void clocks_measure(struct nsd_clocks *clocks);

#endif
