/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies field classes and fields. babeltrace2 cannot add a field to a class that is in use. */
#ifndef NSDUMP_BABELTRACE_COPY_H
#define NSDUMP_BABELTRACE_COPY_H

#include <babeltrace2/babeltrace.h>

#include "base/table.h"

static inline bool class_is(const bt_field_class *class, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

struct class_copier {
	bt_trace_class *trace_class; /* of the copies */
	struct table *copies; /* field class -> its copy, for the classes that refer to it */
	/* The scopes in which an array finds its length, or a variant its selector. */
	const bt_stream_class *stream_class;
	const bt_event_class *event_class; /* NULL for a stream class's own scopes */
};

/* Scopes must be copied in their order. The caller owns the result. NULL when memory runs out. */
bt_field_class *copy_field_class(const struct class_copier *copier, const bt_field_class *from);

/* @to has a copy of @from's class, perhaps with more members at its end. @from may be NULL. */
bool copy_field(bt_field *to, const bt_field *from);

#endif
