/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the events of perf script. As in perf report, cycles:u and cycles are two. */
#ifndef NSDUMP_IMPORT_PERF_SCRIPT_EVENTS_H
#define NSDUMP_IMPORT_PERF_SCRIPT_EVENTS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/slice.h"

#define SCRIPT_MAX_EVENTS 16384

/* Set `out`, and zero the rest. */
struct script_events {
	struct buf *out;
	struct intern names; /* by number */
};

/* @name may be empty. Appends a record if it is new. */
struct error *script_events_number(struct script_events *events, struct slice name, u64 time,
				   u16 *number);
void script_events_deinit(struct script_events *events);

#endif
