// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/host_clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#include "base/times.h"
#include "base/proc_file.h"

#define MEASUREMENTS 3

static struct time_offsets own_offsets;

static s64 parse_offset(const char *text, const char *clock)
{
	const char *line = strstr(text, clock);
	char *rest;
	s64 seconds;

	if (!line)
		return 0;
	seconds = strtoll(line + strlen(clock), &rest, 10);
	return seconds * (s64)NSEC_PER_SEC + strtoll(rest, NULL, 10);
}

bool clocks_offsets_at(int dirfd, u32 inum, struct time_offsets *offsets)
{
	CLEANUP(buf_deinit) struct buf text = { 0 };

	*offsets = (struct time_offsets){ 0 };
	if (inum == INITIAL_TIME_NS)
		return true;
	if (proc_ns_inum(dirfd, "ns/time_for_children") != inum ||
	    proc_read(dirfd, "timens_offsets", &text))
		return false;
	offsets->monotonic = parse_offset(text.data, "monotonic");
	offsets->boottime = parse_offset(text.data, "boottime");
	return true;
}

static void find_own_offsets(void)
{
	u32 inum = proc_ns_inum(AT_FDCWD, "/proc/self/ns/time");
	DIR *proc;
	s32 pid;

	if (!inum || inum == INITIAL_TIME_NS)
		return;
	proc = opendir("/proc");
	if (!proc)
		return;
	/* We can tell ourselves, unless we have unshared; then another member may. */
	for (pid = PROC_SELF; pid; pid = proc_next_id(proc)) {
		AUTO_CLOSE int dir = proc_open_id(dirfd(proc), pid);

		if (dir >= 0 && clocks_offsets_at(dir, inum, &own_offsets))
			break;
	}
	closedir(proc);
}

struct time_offsets clocks_own_offsets(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_own_offsets);
	return own_offsets;
}

u64 host_now(void)
{
	s64 offset = clocks_own_offsets().monotonic;

	return times_now(CLOCK_MONOTONIC) - (u64)offset;
}

/* The least disturbed of a few readings, each between two of the monotonic clock. */
static s64 measure_offset(clockid_t clock)
{
	u64 least = UINT64_MAX, offset = 0;

	for (int i = 0; i < MEASUREMENTS; i++) {
		u64 before = host_now();
		u64 reading = times_now(clock);
		u64 spread = host_now() - before;

		if (spread < least) {
			least = spread;
			offset = reading - (before + spread / 2);
		}
	}
	return (s64)offset;
}

void clocks_measure(struct nsd_clocks *clocks)
{
	s64 suspended = measure_offset(CLOCK_BOOTTIME) - clocks_own_offsets().boottime;

	clocks->realtime_offset = measure_offset(CLOCK_REALTIME);
	/* No machine sleeps for less than a millisecond: that is the error of measuring. */
	clocks->boottime_offset = suspended < (s64)NSEC_PER_MSEC ? 0 : suspended;
}
