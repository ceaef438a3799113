/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the Perfetto exporter share. Failures show in buf->failed. */
#ifndef NSDUMP_EXPORT_PERFETTO_H
#define NSDUMP_EXPORT_PERFETTO_H

#include "export/lifetimes.h"
#include "export/protobuf.h"

/* The fields of TracePacket. */
enum {
	PACKET_PROCESS_TREE = 2,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_SYSTEM_INFO = 45,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,
};

struct perfetto {
	const struct profile *profile;
	struct lifetimes lifetimes;
	struct buf *buf;
};

/* On the boot clock, which is Perfetto's own. */
s64 perfetto_time(const struct perfetto *trace, u64 time);
/* Starts a packet; pb_end() ends it. */
size_t perfetto_begin_packet(struct perfetto *trace, u64 time);

/* A track for each namespace of the tasks, nested as they are, with a slice for its life. */
void perfetto_add_namespaces(struct perfetto *trace);
/* A task's track, the start of its slice, and its entry in the process tree. */
void perfetto_add_birth(struct perfetto *trace, const struct lifetime *life);
void perfetto_add_end(struct perfetto *trace, const struct lifetime *life);

#endif
