// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies of traces, streams and their classes. A stream keeps its trace and classes alive, so a
 * reference to each stream is all that is held.
 */
#include "babeltrace/mirror.h"

#include "babeltrace/copy.h"
#include "babeltrace/fields.h"
#include "babeltrace/mip1.h"

static void *copy_of(const struct mirror *mirror, const void *from)
{
	return table_get_ptr(&mirror->copies, (uintptr_t)from);
}

static bool remember(struct mirror *mirror, const void *from, void *to)
{
	return table_put_ptr(&mirror->copies, (uintptr_t)from, to);
}

/* The next three give a new reference. */
static bt_trace_class *get_trace_class(struct mirror *mirror, const bt_trace_class *from)
{
	bt_trace_class *to = copy_of(mirror, from);

	if (to) {
		bt_trace_class_get_ref(to);
		return to;
	}
	to = bt_trace_class_create(bt_self_message_iterator_borrow_component(mirror->iterator));
	if (!to || !remember(mirror, from, to)) {
		bt_trace_class_put_ref(to);
		return NULL;
	}
	bt_trace_class_set_assigns_automatic_stream_class_id(to, BT_FALSE);
	bt_trace_class_set_user_attributes(to, bt_trace_class_borrow_user_attributes_const(from));
	return to;
}

static bool copy_stream_properties(bt_stream_class *to, const bt_stream_class *from)
{
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(from);
	const char *name = bt_stream_class_get_name(from);

	/* A clock class belongs to no trace, and sharing it keeps the times comparable. */
	if ((clock && bt_stream_class_set_default_clock_class(to, (bt_clock_class *)clock)) ||
	    (name && bt_stream_class_set_name(to, name)))
		return false;
	bt_stream_class_set_assigns_automatic_event_class_id(to, BT_FALSE);
	bt_stream_class_set_assigns_automatic_stream_id(to, BT_FALSE);
	bt_stream_class_set_supports_packets(
		to, bt_stream_class_supports_packets(from),
		bt_stream_class_packets_have_beginning_default_clock_snapshot(from),
		bt_stream_class_packets_have_end_default_clock_snapshot(from));
	bt_stream_class_set_supports_discarded_events(
		to, bt_stream_class_supports_discarded_events(from),
		bt_stream_class_discarded_events_have_default_clock_snapshots(from));
	bt_stream_class_set_supports_discarded_packets(
		to, bt_stream_class_supports_discarded_packets(from),
		bt_stream_class_discarded_packets_have_default_clock_snapshots(from));
	bt_stream_class_set_user_attributes(to, bt_stream_class_borrow_user_attributes_const(from));
	return true;
}

static bool copy_stream_scopes(struct mirror *mirror, bt_stream_class *to,
			       const bt_stream_class *from)
{
	const bt_field_class *packet =
		bt_stream_class_borrow_packet_context_field_class_const(from);
	const bt_field_class *common =
		bt_stream_class_borrow_event_common_context_field_class_const(from);
	struct class_copier copier = { .trace_class = bt_stream_class_borrow_trace_class(to),
				       .copies = &mirror->copies,
				       .stream_class = from };
	bt_field_class *copy = packet ? copy_field_class(&copier, packet) : NULL;
	bool ok = !packet || (copy && !bt_stream_class_set_packet_context_field_class(to, copy));

	bt_field_class_put_ref(copy);
	if (!ok)
		return false;
	copy = common ? copy_field_class(&copier, common) :
			bt_field_class_structure_create(copier.trace_class);
	ok = copy && fields_append(copier.trace_class, copy, true, mirror->added) &&
	     !bt_stream_class_set_event_common_context_field_class(to, copy);
	bt_field_class_put_ref(copy);
	return ok;
}

static bt_stream_class *get_stream_class(struct mirror *mirror, bt_trace_class *owner,
					 const bt_stream_class *from)
{
	bt_stream_class *to = copy_of(mirror, from);

	if (to) {
		bt_stream_class_get_ref(to);
		return to;
	}
	to = bt_stream_class_create_with_id(owner, bt_stream_class_get_id(from));
	if (to && copy_stream_properties(to, from) && copy_stream_scopes(mirror, to, from) &&
	    (!IS_MIP_1(trace_class, owner) || mip1_complete_stream_class(to, from)) &&
	    remember(mirror, from, to))
		return to;
	bt_stream_class_put_ref(to);
	return NULL;
}

static bool copy_environment(bt_trace *to, const bt_trace *from)
{
	bool ok = true;

	for (uint64_t i = 0; ok && i < bt_trace_get_environment_entry_count(from); i++) {
		const bt_value *value;
		const char *name;

		bt_trace_borrow_environment_entry_by_index_const(from, i, &name, &value);
		if (bt_value_is_string(value))
			ok = !bt_trace_set_environment_entry_string(to, name,
								    bt_value_string_get(value));
		else
			ok = !bt_trace_set_environment_entry_integer(
				to, name, bt_value_integer_signed_get(value));
	}
	return ok;
}

/* The UUID stays behind: readers join traces that share one, and these differ in their classes. */
static bt_trace *get_trace(struct mirror *mirror, bt_trace_class *class, const bt_trace *from)
{
	const char *name = bt_trace_get_name(from);
	bt_trace *to = copy_of(mirror, from);

	if (to) {
		bt_trace_get_ref(to);
		return to;
	}
	to = bt_trace_create(class);
	if (!to || (name && bt_trace_set_name(to, name)) || !copy_environment(to, from) ||
	    (IS_MIP_1(trace_class, class) && !mip1_complete_trace(to, from)) ||
	    !remember(mirror, from, to)) {
		bt_trace_put_ref(to);
		return NULL;
	}
	bt_trace_set_user_attributes(to, bt_trace_borrow_user_attributes_const(from));
	return to;
}

static bt_stream *create_stream(struct mirror *mirror, const bt_stream *from)
{
	const bt_trace *from_trace = bt_stream_borrow_trace_const(from);
	bt_trace_class *owner = get_trace_class(mirror, bt_trace_borrow_class_const(from_trace));
	bt_stream_class *class =
		owner ? get_stream_class(mirror, owner, bt_stream_borrow_class_const(from)) : NULL;
	bt_trace *trace = class ? get_trace(mirror, owner, from_trace) : NULL;
	bt_stream *to =
		trace ? bt_stream_create_with_id(class, trace, bt_stream_get_id(from)) : NULL;

	bt_trace_put_ref(trace);
	bt_stream_class_put_ref(class);
	bt_trace_class_put_ref(owner);
	return to;
}

bt_stream *mirror_stream(struct mirror *mirror, const bt_stream *from)
{
	bt_stream *to = copy_of(mirror, from);
	const bt_stream_class *class;
	const char *name;

	if (to)
		return to;
	name = bt_stream_get_name(from);
	to = vec_reserve(&mirror->streams, 1) ? create_stream(mirror, from) : NULL;
	if (!to || (name && bt_stream_set_name(to, name)) || !remember(mirror, from, to)) {
		bt_stream_put_ref(to);
		return NULL;
	}
	bt_stream_set_user_attributes(to, bt_stream_borrow_user_attributes_const(from));
	bt_stream_get_ref(from);
	mirror->streams.at[mirror->streams.len++] = from;
	class = bt_stream_borrow_class_const(from);
	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++)
		if (!mirror_event_class(
			    mirror, bt_stream_class_borrow_event_class_by_index_const(class, i)))
			return NULL;
	return to;
}

typedef bt_event_class_set_field_class_status (*scope_setter)(bt_event_class *, bt_field_class *);

static bool copy_event_scope(const struct class_copier *copier, bt_event_class *to,
			     const bt_field_class *from, scope_setter set)
{
	bt_field_class *copy = from ? copy_field_class(copier, from) : NULL;
	bool ok = !from || (copy && !set(to, copy));

	bt_field_class_put_ref(copy);
	return ok;
}

static bool copy_event_properties(bt_event_class *to, const bt_event_class *from)
{
	const char *name = bt_event_class_get_name(from);
	const char *uri = bt_event_class_get_emf_uri(from);
	bt_event_class_log_level level;

	if (bt_event_class_get_log_level(from, &level))
		bt_event_class_set_log_level(to, level);
	bt_event_class_set_user_attributes(to, bt_event_class_borrow_user_attributes_const(from));
	return !(name && bt_event_class_set_name(to, name)) &&
	       !(uri && bt_event_class_set_emf_uri(to, uri));
}

bt_event_class *mirror_event_class(struct mirror *mirror, const bt_event_class *from)
{
	struct class_copier copier = { .copies = &mirror->copies, .event_class = from };
	bt_event_class *to = copy_of(mirror, from);
	bt_stream_class *owner;
	bool ok;

	if (to)
		return to;
	copier.stream_class = bt_event_class_borrow_stream_class_const(from);
	owner = copy_of(mirror, copier.stream_class);
	copier.trace_class = bt_stream_class_borrow_trace_class(owner);
	to = bt_event_class_create_with_id(owner, bt_event_class_get_id(from));
	ok = to && copy_event_properties(to, from) &&
	     (!IS_MIP_1(trace_class, copier.trace_class) || mip1_complete_event_class(to, from)) &&
	     copy_event_scope(&copier, to,
			      bt_event_class_borrow_specific_context_field_class_const(from),
			      bt_event_class_set_specific_context_field_class) &&
	     copy_event_scope(&copier, to, bt_event_class_borrow_payload_field_class_const(from),
			      bt_event_class_set_payload_field_class) &&
	     remember(mirror, from, to);
	bt_event_class_put_ref(to);
	return ok ? to : NULL;
}

void mirror_deinit(struct mirror *mirror)
{
	vec_for_each(from, &mirror->streams) {
		bt_packet_put_ref(table_get_ptr(&mirror->packets, (uintptr_t)*from));
		bt_stream_put_ref(copy_of(mirror, *from));
		bt_stream_put_ref(*from);
	}
	vec_deinit(&mirror->streams);
	table_deinit(&mirror->copies);
	table_deinit(&mirror->packets);
}
