/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that only perf.data files use. */
#ifndef NSDUMP_IMPORT_PERF_DATA_FORMAT_H
#define NSDUMP_IMPORT_PERF_DATA_FORMAT_H

#include "base/magic.h"
#include "perf/decode.h"

#define PERF_MAGIC_SIZE MAGIC_SIZE
#define PERF_HEADER_SIZE 8 /* of a record */

enum {
	/* The records that perf itself adds. They have no time. */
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

#define MISC_BUILD_ID_SIZE (1 << 15)

#endif
