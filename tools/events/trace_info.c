// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/trace_info.h"

#include <string.h>

#include "capture/source.h"
#include "events/names.h"

bool uuid_parse_text(const char *text, u8 *uuid)
{
	static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	static const char digits[] = "0123456789abcdef";
	size_t nibble = 0;

	if (strlen(text) != strlen(shape))
		return false;
	memset(uuid, 0, UUID_SIZE);
	for (size_t i = 0; shape[i]; i++) {
		const char *digit = strchr(digits, text[i]);

		if (shape[i] == '-' ? text[i] != '-' : !digit)
			return false;
		if (digit) {
			uuid[nibble / 2] = (u8)(uuid[nibble / 2] << 4 | (digit - digits));
			nibble++;
		}
	}
	return true;
}

static void add_env(struct trace_info *info, const char *name, const char *value)
{
	if (!*value)
		return;
	info->env[info->nr_env].name = name;
	info->env[info->nr_env++].value = value;
}

void trace_info_init(struct trace_info *info, const struct nsd_stream_start *start)
{
	const char *boot_id = record_text(start, start->boot_id);
	const s64 second = NSEC_PER_SEC;

	*info = (struct trace_info){ .clock_name = name_clock(start->clock) };
	if (start->clock == NSD_CLOCK_MONOTONIC && uuid_parse_text(boot_id, info->clock_uuid))
		info->boot_id = boot_id;
	info->from_epoch = start->flags & NSD_STREAM_HAS_REALTIME;
	if (info->from_epoch) {
		s64 rest = start->realtime_offset % second;

		info->offset_seconds = start->realtime_offset / second - (rest < 0);
		info->offset_ns = (u64)(rest < 0 ? rest + second : rest);
	}
	add_env(info, "hostname", record_text(start, start->hostname));
	add_env(info, "domain", "kernel");
	add_env(info, "sysname", "Linux");
	add_env(info, "kernel_release", record_text(start, start->kernel_release));
	add_env(info, "architecture", record_text(start, start->arch));
	add_env(info, "boot_id", boot_id);
	add_env(info, "tracer_name", "nsstatedump");
	add_env(info, "source", source_kind_name(start->source));
}
