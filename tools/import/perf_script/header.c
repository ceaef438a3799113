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
	char id[8] = "0", *end;
	long clockid;

	/* perf prints only the attributes that are not zero. */
	if (!slice_find(line, "use_clockid = 1"))
		return NSD_CLOCK_LOCAL;
	if (found)
		copy_value(slice_between(found, slice_end(line)), ", clockid = ", id, sizeof(id));
	clockid = strtol(id, &end, 10);
	return end == id || clockid < 0 ? NSD_CLOCK_UNKNOWN : perf_clock((s32)clockid);
}

void script_header_add(struct script_header *header, struct slice line)
{
	copy_value(line, "# hostname : ", header->host.hostname, sizeof(header->host.hostname));
	copy_value(line, "# os release : ", header->host.release, sizeof(header->host.release));
	copy_value(line, "# arch : ", header->host.arch, sizeof(header->host.arch));
	copy_value(line, "# perf version : ", header->host.version, sizeof(header->host.version));
	if (slice_starts(line, "# event : "))
		header->clock = clock_of_event(line);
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
		tasks_put_lost(tasks, time, NSD_LOST_SAMPLES, (u64)n[0]);
	}
}
