// SPDX-License-Identifier: GPL-2.0-or-later
/* What an event and its trace hold. A trace may give any name any type, so each is checked. */
#include <string.h>

#include <babeltrace2/babeltrace.h>

#include "import/lttng/bt.h"

static const bt_stream *stream_of(const struct ctf_event *event)
{
	return bt_event_borrow_stream_const(bt_message_event_borrow_event_const(event->message));
}

const char *ctf_env(const struct ctf_event *event, const char *name)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(stream_of(event)), name);

	if (!value || bt_value_get_type(value) != BT_VALUE_TYPE_STRING)
		return "";
	return bt_value_string_get(value);
}

bool ctf_declares(const struct ctf_event *event, const char *name)
{
	const bt_stream_class *stream = bt_stream_borrow_class_const(stream_of(event));

	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(stream); i++) {
		const bt_event_class *class =
			bt_stream_class_borrow_event_class_by_index_const(stream, i);

		if (!strcmp(bt_event_class_get_name(class) ?: "", name))
			return true;
	}
	return false;
}

static void format_uuid(char *text, bt_uuid uuid)
{
	for (int i = 0; uuid && i < 16; i++)
		text += sprintf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
}

void ctf_clock(const struct ctf_event *event, bool is_ctf2, struct ctf_clock *clock)
{
	const bt_clock_class *class = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream_of(event)));
	int64_t offset = 0;

	*clock = (struct ctf_clock){ .name = bt_clock_class_get_name(class) ?: "" };
	if (!is_ctf2)
		format_uuid(clock->uuid, bt_clock_class_get_uuid(class));
	if (bt_clock_class_cycles_to_ns_from_origin(class, 0, &offset))
		bt_current_thread_clear_error();
	else
		clock->from_epoch = bt_clock_class_origin_is_unix_epoch(class);
	clock->offset = offset;
}

static const bt_field *member(const bt_field *fields, const char *name, bt_field_class_type type)
{
	const bt_field *field =
		fields ? bt_field_structure_borrow_member_field_by_name_const(fields, name) : NULL;

	return field && bt_field_class_type_is(bt_field_get_class_type(field), type) ? field : NULL;
}

static s64 integer_value(const bt_field *field)
{
	if (bt_field_class_type_is(bt_field_get_class_type(field),
				   BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	return (s64)bt_field_integer_unsigned_get_value(field);
}

bool ctf_has(const bt_field *fields, const char *name)
{
	return member(fields, name, BT_FIELD_CLASS_TYPE_INTEGER);
}

s64 ctf_number(const bt_field *fields, const char *name, s64 absent)
{
	const bt_field *field = member(fields, name, BT_FIELD_CLASS_TYPE_INTEGER);

	return field ? integer_value(field) : absent;
}

const char *ctf_text(const bt_field *fields, const char *name)
{
	const bt_field *field = member(fields, name, BT_FIELD_CLASS_TYPE_STRING);

	if (!field)
		return NULL;
	/* In 2.0.4 an empty string keeps the text of an earlier event. */
	return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

size_t ctf_numbers(const bt_field *fields, const char *name, u64 *numbers, size_t max)
{
	const bt_field *array = member(fields, name, BT_FIELD_CLASS_TYPE_ARRAY);
	size_t count = array ? (size_t)bt_field_array_get_length(array) : 0;

	for (size_t i = 0; i < count && i < max; i++) {
		const bt_field *element =
			bt_field_array_borrow_element_field_by_index_const(array, i);

		if (!bt_field_class_type_is(bt_field_get_class_type(element),
					    BT_FIELD_CLASS_TYPE_INTEGER))
			return 0;
		numbers[i] = (u64)integer_value(element);
	}
	return count;
}
