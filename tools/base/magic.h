/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first bytes of the files that hold a recording. */
#ifndef NSDUMP_BASE_MAGIC_H
#define NSDUMP_BASE_MAGIC_H

#include <string.h>

#include "base/util.h"

#define MAGIC_SIZE 8

/* The last two bytes catch a transfer that rewrote line endings. */
#define CAPTURE_MAGIC "NSDUMP\r\n"

#define PERF_MAGIC_LITTLE "PERFILE2"
#define PERF_MAGIC_BIG "2ELIFREP"
#define PERF_MAGIC_VERSION_1 "PERFFILE"

/* Whether these first bytes of an input are, as far as they go, those of a capture. */
static inline bool capture_has_magic(const void *data, size_t size)
{
	return size && !memcmp(data, CAPTURE_MAGIC, min(size, (size_t)MAGIC_SIZE));
}

static inline bool perf_has_magic(const void *data, size_t size)
{
	return size >= MAGIC_SIZE && (!memcmp(data, PERF_MAGIC_LITTLE, MAGIC_SIZE) ||
				      !memcmp(data, PERF_MAGIC_BIG, MAGIC_SIZE) ||
				      !memcmp(data, PERF_MAGIC_VERSION_1, MAGIC_SIZE));
}

#endif
