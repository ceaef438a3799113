/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies traces as their messages pass, with more fields in every event's common context. */
#ifndef NSDUMP_BABELTRACE_MIRROR_H
#define NSDUMP_BABELTRACE_MIRROR_H

#include <babeltrace2/babeltrace.h>

#include "base/table.h"
#include "base/vec.h"
#include "events/event_class.h"

/* All zeros is a new one, once the first two are set. */
struct mirror {
	bt_self_message_iterator *iterator;
	const struct event_class *added;

	/* Private. The originals are held too, so that their addresses stay theirs. */
	struct table copies; /* a trace, stream or class of any kind -> its copy */
	struct table packets; /* stream -> the copy of its current packet */
	VEC(const bt_stream *) streams;
};

/* An event's added fields are left for the caller to set. NULL when memory runs out. */
bt_message *mirror_message(struct mirror *mirror, const bt_message *from);
void mirror_deinit(struct mirror *mirror);

/* These two copy on first use. NULL when memory runs out. */
bt_stream *mirror_stream(struct mirror *mirror, const bt_stream *from);
bt_event_class *mirror_event_class(struct mirror *mirror, const bt_event_class *from);

#endif
