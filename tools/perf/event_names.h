/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events by the names that perf gives them. */
#ifndef NSDUMP_PERF_EVENT_NAMES_H
#define NSDUMP_PERF_EVENT_NAMES_H

#include <linux/perf_event.h>

#include "base/error.h"

/*
 * Sets the type, the config and what the modifiers say in @attr, which starts as all zeros. EINVAL
 * if @name is no event's on any machine.
 */
struct error *perf_parse_event(const char *name, struct perf_event_attr *attr);
/* Whether they are one event under two names, such as cs and context-switches. */
bool perf_is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b);

/* Whether its periods are CPU time. */
static inline bool perf_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
