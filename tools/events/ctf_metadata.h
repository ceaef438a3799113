/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text that describes a CTF 1.8 trace, and the headers that it promises. */
#ifndef NSDUMP_EVENTS_CTF_METADATA_H
#define NSDUMP_EVENTS_CTF_METADATA_H

#include "events/event_class.h"
#include "events/trace_info.h"

#define CTF_MAGIC 0xc1fc1fc1

/* Everything is in the machine's byte order, and aligned to bytes. Sizes are in bits. */
struct ctf_packet_header {
	u32 magic;
	u32 stream_id;
	u64 timestamp_begin;
	u64 timestamp_end;
	u64 content_size;
	u64 packet_size;
	u64 packet_seq_num;
	u64 events_discarded;
};

struct ctf_event_header {
	u32 id;
	u64 timestamp;
} __attribute__((packed));

/* Comes first, once. */
void ctf_describe_trace(struct buf *buf, const struct trace_info *info);
void ctf_describe_event(struct buf *buf, const struct event_class *class, u32 id);

#endif
