/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace's clock and environment, the same in a CTF folder and from the babeltrace2 plugin. */
#ifndef NSDUMP_EVENTS_TRACE_INFO_H
#define NSDUMP_EVENTS_TRACE_INFO_H

#include "capture/record.h"

#define UUID_SIZE 16
#define TRACE_ENV_MAX 8

/* Its texts point into the start record. */
struct trace_info {
	const char *clock_name;
	const char *boot_id; /* the clock's UUID, as in LTTng; NULL if there is none */
	u8 clock_uuid[UUID_SIZE];
	bool from_epoch; /* whether the offset is known */
	s64 offset_seconds;
	u64 offset_ns; /* below a second */
	struct {
		const char *name;
		const char *value; /* never empty; users' text */
	} env[TRACE_ENV_MAX];
	size_t nr_env;
};

void trace_info_init(struct trace_info *info, const struct nsd_stream_start *start);

/* A UUID as the kernel prints it, into UUID_SIZE bytes. */
bool uuid_parse_text(const char *text, u8 *uuid);

#endif
