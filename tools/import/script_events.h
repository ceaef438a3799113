/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers the events of perf script. As for the flame graph tools that read this text, modifiers do
 * not make another event: cycles:u and cycles:k are one, under the name that comes first.
 */
#ifndef NSDUMP_IMPORT_SCRIPT_EVENTS_H
#define NSDUMP_IMPORT_SCRIPT_EVENTS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/slice.h"

#define SCRIPT_MAX_EVENTS 16384

/* Set `out`, and zero the rest. */
struct script_events {
	struct buf *out;
	struct intern spellings;
	VEC(u16) numbers; /* by spelling */
	struct intern plain_names; /* an event's number is that of its name without modifiers */
	VEC(const char *) names; /* by event */
};

/* @name may be empty. Appends a record if it is new. */
struct error *script_events_number(struct script_events *events, struct slice name, u64 time,
				   u16 *number);
void script_events_deinit(struct script_events *events);

#endif
