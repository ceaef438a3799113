/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers that the build machine's <linux/perf_event.h> may lack: a kernel or file can be newer. */
#ifndef NSDUMP_PERF_ABI_H
#define NSDUMP_PERF_ABI_H

#include <linux/perf_event.h>

#include "base/util.h"

enum {
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_CGROUP = 19,
	RECORD_CALLCHAIN_DEFERRED = 22,
};

#define SAMPLE_CGROUP (1ULL << 21)
#define SAMPLE_WEIGHT_STRUCT (1ULL << 24)

#define FORMAT_LOST (1ULL << 4)
#define FORMAT_KNOWN ((1ULL << 5) - 1)

#define BRANCH_HW_INDEX (1ULL << 17)
#define BRANCH_COUNTERS (1ULL << 19)

#define CONTEXT_USER_DEFERRED ((u64)-640)

#define MISC_MAP_TIMEOUT (1 << 12)
#define MISC_FORK_FOUND (1 << 13) /* not a birth: perf found the task in /proc */
#define MISC_MMAP_BUILD_ID (1 << 14)
#define MISC_LOST_TO_FILTER (1 << 15)

/* How many of the one-word @fields are in @type. */
static inline unsigned int perf_words(u64 type, u64 fields)
{
	unsigned int count = 0;

	if (__builtin_constant_p(type & fields))
		return (unsigned int)__builtin_popcountll(type & fields);
	for (type &= fields; type; type &= type - 1)
		count++;
	return count;
}

#endif
