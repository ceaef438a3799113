// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_script/header.h"

#include <string.h>

#include "base/text.h"

static void copy_value(struct slice line, const char *prefix, char *to, size_t size)
{
	size_t skipped = strlen(prefix);

	if (slice_starts(line, prefix))
		snprintf(to, size, "%.*s", (int)min(line.len - skipped, size), line.at + skipped);
}

static enum nsd_clock clock_of_event(struct slice line)
{
	const char *found = slice_find(line, ", clockid = ");
	char id[8] = "0";

	/* perf prints only the attributes that are not zero. */
	if (!slice_find(line, "use_clockid = 1"))
		return NSD_CLOCK_LOCAL;
	if (found)
		copy_value(
			(struct slice){ .at = found, .len = line.len - (size_t)(found - line.at) },
			", clockid = ", id, sizeof(id));
	id[strcspn(id, ", ")] = '\0';
	if (!strcmp(id, "0"))
		return NSD_CLOCK_REALTIME;
	if (!strcmp(id, "1"))
		return NSD_CLOCK_MONOTONIC;
	return !strcmp(id, "7") ? NSD_CLOCK_BOOTTIME : NSD_CLOCK_UNKNOWN;
}

void script_header_add(struct script_header *header, struct slice line)
{
	copy_value(line, "# hostname : ", header->hostname, sizeof(header->hostname));
	copy_value(line, "# os release : ", header->release, sizeof(header->release));
	copy_value(line, "# arch : ", header->arch, sizeof(header->arch));
	copy_value(line, "# perf version : ", header->version, sizeof(header->version));
	if (slice_starts(line, "# event : "))
		header->clock = clock_of_event(line);
}

void script_header_put_start(const struct script_header *header, struct buf *out, u64 time)
{
	struct nsd_stream_start start = {
		.source = NSD_SOURCE_PERF_SCRIPT,
		.clock = header->clock,
		.flags = header->clock == NSD_CLOCK_REALTIME ? NSD_STREAM_HAS_REALTIME : 0,
	};
	size_t at = record_begin(out, NSD_STREAM_START);
	char producer[sizeof(header->version) + 8];

	snprintf(producer, sizeof(producer), "perf%s%s", *header->version ? " " : "",
		 header->version);
	start.arch = record_add_text(out, at, header->arch);
	start.kernel_release = record_add_text(out, at, header->release);
	start.hostname = record_add_text(out, at, header->hostname);
	start.producer = record_add_text(out, at, producer);
	record_end(out, at, &start, time);
}

/* The numbers in @text, whatever is between them. */
static bool take_numbers(const char *text, s32 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end;
		long number;

		text += strcspn(text, "-0123456789");
		number = strtol(text, &end, 10);
		if (end == text || number < -1 || number > INT32_MAX)
			return false;
		numbers[i] = (s32)number;
		text = end;
	}
	return true;
}

/* "NAME:PID/TID" */
static void add_comm(struct tasks *tasks, char *text, bool exec, u64 time)
{
	char *colon = strrchr(text, ':');
	s32 ids[2];

	if (!colon || !take_numbers(colon, ids, 2))
		return;
	*colon = '\0';
	tasks_name(tasks, time, (struct task_ref){ .pid = ids[0], .tid = ids[1] }, text, exec);
}

void script_add_sideband(struct tasks *tasks, struct slice text, u64 time)
{
	char line[128] = "";
	s32 n[4];

	copy_value(text, "PERF_RECORD_", line, sizeof(line));
	if (text_skip_prefix(line, "COMM: ")) {
		add_comm(tasks, line + strlen("COMM: "), false, time);
	} else if (text_skip_prefix(line, "COMM exec: ")) {
		add_comm(tasks, line + strlen("COMM exec: "), true, time);
	} else if (text_skip_prefix(line, "EXIT(") && take_numbers(line, n, 2)) {
		tasks_exit(tasks, time, (struct task_ref){ .pid = n[0], .tid = n[1] });
	} else if (text_skip_prefix(line, "FORK(") && take_numbers(line, n, 4)) {
		(time ? tasks_fork : tasks_found)(tasks, time,
						  (struct task_ref){ .pid = n[0], .tid = n[1] },
						  (struct task_ref){ .pid = n[2], .tid = n[3] });
	} else if (text_skip_prefix(line, "LOST lost ") && take_numbers(line, n, 1) && n[0] > 0) {
		struct nsd_lost lost = {
			.count = (u64)n[0], .since = time, .kind = NSD_LOST_SAMPLES, .cpu = -1
		};

		tasks_flush(tasks);
		record_put(tasks->out, NSD_LOST, &lost, time);
	}
}
