/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vocabulary of perf.data, and a cursor over its bytes. Numbers that the build machine's
 * <linux/perf_event.h> may lack are given here: a file can be newer than that header.
 */
#ifndef NSDUMP_IMPORT_PERF_DATA_FORMAT_H
#define NSDUMP_IMPORT_PERF_DATA_FORMAT_H

#include <string.h>

#include <linux/perf_event.h>

#include "base/magic.h"

#define PERF_MAGIC_SIZE MAGIC_SIZE
#define PERF_HEADER_SIZE 8 /* of a record */

enum {
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_CGROUP = 19,
	RECORD_CALLCHAIN_DEFERRED = 22,
	/* From here on, perf's own. They have no time. */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_KNOWN = 86,
	/* Anything from here on is damage rather than news. */
	RECORD_IMPLAUSIBLE = 256,
};

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_BITS = 256,
};

#define SAMPLE_AUX (1ULL << 20)
#define SAMPLE_CGROUP (1ULL << 21)
#define SAMPLE_WEIGHT_STRUCT (1ULL << 24)
#define SAMPLE_KNOWN ((1ULL << 25) - 1)

#define FORMAT_LOST (1ULL << 4)
#define FORMAT_KNOWN ((1ULL << 5) - 1)

#define BRANCH_HW_INDEX (1ULL << 17)
#define BRANCH_COUNTERS (1ULL << 19)

#define CONTEXT_USER_DEFERRED ((u64)-640)

#define MISC_MAP_TIMEOUT (1 << 12)
#define MISC_FORK_FOUND (1 << 13) /* not a birth: perf found the task in /proc */
#define MISC_MMAP_BUILD_ID (1 << 14)
#define MISC_BUILD_ID_SIZE (1 << 15)
#define MISC_LOST_TO_FILTER (1 << 15)

/* Reading past the end gives zeros and sets `overrun`, so one check at the end is enough. */
struct cursor {
	const char *at;
	size_t left;
	bool swapped; /* the bytes are of the other byte order */
	bool overrun;
};

struct perf_record {
	u32 type;
	u16 misc;
	struct cursor body; /* what follows the header */
};

/* The next @count items of @size bytes, or NULL. */
static inline const char *cursor_take(struct cursor *c, u64 count, size_t size)
{
	const char *at = c->at;
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > c->left) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	c->at += total;
	c->left -= total;
	return at;
}

/* A cursor over the next @count items, which @c passes. */
static inline struct cursor cursor_split(struct cursor *c, u64 count, size_t size)
{
	const char *at = cursor_take(c, count, size);

	return (struct cursor){ .at = at ? at : c->at,
				.left = at ? (size_t)count * size : 0,
				.swapped = c->swapped,
				.overrun = !at };
}

#define DEFINE_CURSOR_READER(bits)                                        \
	static inline u##bits cursor_u##bits(struct cursor *c)            \
	{                                                                 \
		const char *at = cursor_take(c, 1, sizeof(u##bits));      \
		u##bits value = 0;                                        \
                                                                          \
		if (at)                                                   \
			memcpy(&value, at, sizeof(value));                \
		return c->swapped ? __builtin_bswap##bits(value) : value; \
	}

DEFINE_CURSOR_READER(16)
DEFINE_CURSOR_READER(32)
DEFINE_CURSOR_READER(64)

/* The text that fills the rest of @c, or NULL if it has no end. */
static inline const char *cursor_text(struct cursor *c)
{
	if (c->left && memchr(c->at, 0, c->left))
		return c->at;
	c->overrun = true;
	return NULL;
}

static inline bool cursor_is_big_endian(const struct cursor *c)
{
	return c->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

#endif
