// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/value_type.h"

#include <ctype.h>

#include "base/slice.h"

/* Such as "cycles:P" and "cpu_core/cycles/". */
static bool follows_cpu_time(const char *event)
{
	const char *slash = strchr(event, '/'), *start = slash && slash[1] ? slash + 1 : event;
	struct slice name = { .at = start, .len = strcspn(start, ":/,") };

	return slice_is(name, "cycles") || slice_is(name, "cpu-cycles") ||
	       slice_is(name, "cpu-clock") || slice_is(name, "task-clock");
}

struct value_type value_type_of(const struct profile *profile)
{
	const struct profile_intake *intake = &profile->intake;
	struct value_type type = { .name = "cpu", .unit = "nanoseconds", .is_cpu = true };

	if (profile_counts_time(profile) && !profile_counts_waits(profile))
		return type;
	if (follows_cpu_time(profile->event) && profile->frequency && intake->weight) {
		type.scale = (double)intake->samples * NSEC_PER_SEC / (double)profile->frequency /
			     (double)intake->weight;
		return type;
	}
	type.is_cpu = false;
	type.unit = profile_counts_waits(profile) ? type.unit : "count";
	snprintf(type.name, sizeof(type.name), "%s",
		 profile_event_is_known(profile) ? profile->event : "events");
	for (char *at = type.name; *at; at++)
		if (!isascii(*at) || !isalnum(*at))
			*at = '_';
	return type;
}
