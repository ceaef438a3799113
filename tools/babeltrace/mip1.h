/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What differs in version 1 of the message protocol, which babeltrace2 2.1 brought and CTF 2 needs.
 * Call these only where IS_MIP_1() holds: built against 2.0, it is false and they do not exist.
 * NULL or false means no memory.
 */
#ifndef NSDUMP_BABELTRACE_MIP1_H
#define NSDUMP_BABELTRACE_MIP1_H

#include "babeltrace/copy.h"

/* For a trace_class, field_class or clock_class. */
#ifdef HAVE_MIP_1
#define MIP_MAX 1
#define IS_MIP_1(kind, object) (bt_##kind##_get_graph_mip_version(object) == 1)
#else
#define MIP_MAX 0
#define IS_MIP_1(kind, object) false
#endif

bool mip1_set_clock_uid(bt_clock_class *clock, const char *uid);
const char *mip1_clock_uid(const bt_clock_class *clock); /* NULL if it has none */

/* @length names a member at the top of the common context, or else of the payload. */
bt_field_class *mip1_create_array(bt_trace_class *owner, bt_field_class *element, bool in_context,
				  const char *length);

/* @inner is the copy of the element or content. A variant comes without its options. */
bt_field_class *mip1_copy_dynamic_array(bt_trace_class *owner, const bt_field_class *from,
					bt_field_class *inner);
bt_field_class *mip1_copy_option(bt_trace_class *owner, const bt_field_class *from,
				 bt_field_class *inner);
bt_field_class *mip1_copy_variant(bt_trace_class *owner, const bt_field_class *from);
bt_field_class *mip1_copy_blob_class(bt_trace_class *owner, const bt_field_class *from);
bool mip1_is_blob(const bt_field_class *class);
bool mip1_copy_blob(bt_field *to, const bt_field *from);

/* The properties that version 0 lacks. */
bool mip1_complete_field_class(bt_field_class *to, const bt_field_class *from);
bool mip1_complete_event_class(bt_event_class *to, const bt_event_class *from);
bool mip1_complete_stream_class(bt_stream_class *to, const bt_stream_class *from);
bool mip1_complete_trace(bt_trace *to, const bt_trace *from);

#endif
