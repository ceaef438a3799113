/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our events' fields as the members of a babeltrace2 structure. False means no memory. */
#ifndef NSDUMP_BABELTRACE_FIELDS_H
#define NSDUMP_BABELTRACE_FIELDS_H

#include <babeltrace2/babeltrace.h>

#include "events/event_class.h"

/* @structure is an event's common context, or else its payload. */
bool fields_append(bt_trace_class *owner, bt_field_class *structure, bool is_context,
		   const struct event_class *class);

/* Sets the last members of @structure, which are those of the event's class. */
bool fields_set(bt_field *structure, const struct event *event, struct buf *scratch);

#endif
