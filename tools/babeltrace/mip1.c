// SPDX-License-Identifier: GPL-2.0-or-later
/* A field location is a list of names and belongs to no trace, so copies share the original's. */
#include "babeltrace/mip1.h"

#ifdef HAVE_MIP_1

#include <string.h>

bool mip1_set_clock_uid(bt_clock_class *clock, const char *uid)
{
	return !bt_clock_class_set_uid(clock, uid);
}

const char *mip1_clock_uid(const bt_clock_class *clock)
{
	return bt_clock_class_get_uid(clock);
}

bt_field_class *mip1_create_array(bt_trace_class *owner, bt_field_class *element, bool in_context,
				  const char *length)
{
	bt_field_location *location =
		bt_field_location_create(owner,
					 in_context ? BT_FIELD_LOCATION_SCOPE_EVENT_COMMON_CONTEXT :
						      BT_FIELD_LOCATION_SCOPE_EVENT_PAYLOAD,
					 &length, 1);
	bt_field_class *array = NULL;

	if (location)
		array = bt_field_class_array_dynamic_with_length_field_location_create(
			owner, element, location);
	bt_field_location_put_ref(location);
	return array;
}

bt_field_class *mip1_copy_dynamic_array(bt_trace_class *owner, const bt_field_class *from,
					bt_field_class *inner)
{
	if (!class_is(from, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY_WITH_LENGTH_FIELD))
		return bt_field_class_array_dynamic_without_length_field_location_create(owner,
											 inner);
	return bt_field_class_array_dynamic_with_length_field_location_create(
		owner, inner,
		bt_field_class_array_dynamic_with_length_field_borrow_length_field_location_const(
			from));
}

bt_field_class *mip1_copy_option(bt_trace_class *owner, const bt_field_class *from,
				 bt_field_class *inner)
{
	const bt_field_location *selector;

	if (!class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_SELECTOR_FIELD))
		return bt_field_class_option_without_selector_field_location_create(owner, inner);
	selector = bt_field_class_option_with_selector_field_borrow_selector_field_location_const(
		from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_UNSIGNED_INTEGER_SELECTOR_FIELD))
		return bt_field_class_option_with_selector_field_location_integer_unsigned_create(
			owner, inner, selector,
			bt_field_class_option_with_selector_field_integer_unsigned_borrow_selector_ranges_const(
				from));
	if (class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_SIGNED_INTEGER_SELECTOR_FIELD))
		return bt_field_class_option_with_selector_field_location_integer_signed_create(
			owner, inner, selector,
			bt_field_class_option_with_selector_field_integer_signed_borrow_selector_ranges_const(
				from));
	return bt_field_class_option_with_selector_field_location_bool_create(owner, inner,
									      selector);
}

bt_field_class *mip1_copy_variant(bt_trace_class *owner, const bt_field_class *from)
{
	const bt_field_location *selector;

	if (!class_is(from, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SELECTOR_FIELD))
		return bt_field_class_variant_without_selector_field_location_create(owner);
	selector = bt_field_class_variant_with_selector_field_borrow_selector_field_location_const(
		from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SIGNED_INTEGER_SELECTOR_FIELD))
		return bt_field_class_variant_with_selector_field_location_integer_signed_create(
			owner, selector);
	return bt_field_class_variant_with_selector_field_location_integer_unsigned_create(
		owner, selector);
}

bt_field_class *mip1_copy_blob_class(bt_trace_class *owner, const bt_field_class *from)
{
	if (class_is(from, BT_FIELD_CLASS_TYPE_STATIC_BLOB))
		return bt_field_class_blob_static_create(
			owner, bt_field_class_blob_static_get_length(from));
	if (!class_is(from, BT_FIELD_CLASS_TYPE_DYNAMIC_BLOB_WITH_LENGTH_FIELD))
		return bt_field_class_blob_dynamic_without_length_field_location_create(owner);
	return bt_field_class_blob_dynamic_with_length_field_location_create(
		owner,
		bt_field_class_blob_dynamic_with_length_field_borrow_length_field_location_const(
			from));
}

bool mip1_is_blob(const bt_field_class *class)
{
	return class_is(class, BT_FIELD_CLASS_TYPE_BLOB);
}

bool mip1_copy_blob(bt_field *to, const bt_field *from)
{
	uint64_t length = bt_field_blob_get_length(from);

	if (class_is(bt_field_borrow_class_const(from), BT_FIELD_CLASS_TYPE_DYNAMIC_BLOB) &&
	    bt_field_blob_dynamic_set_length(to, length))
		return false;
	if (length)
		memcpy(bt_field_blob_get_data(to), bt_field_blob_get_data_const(from), length);
	return true;
}

bool mip1_complete_field_class(bt_field_class *to, const bt_field_class *from)
{
	bool ok = true;

	if (mip1_is_blob(from))
		return !bt_field_class_blob_set_media_type(
			to, bt_field_class_blob_get_media_type(from));
	if (class_is(from, BT_FIELD_CLASS_TYPE_INTEGER))
		bt_field_class_integer_set_field_value_hints(
			to, bt_field_class_integer_get_field_value_hints(from));
	if (!class_is(from, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		return true;
	for (uint64_t i = 0; ok && i < bt_field_class_bit_array_get_flag_count(from); i++) {
		const bt_field_class_bit_array_flag *flag =
			bt_field_class_bit_array_borrow_flag_by_index_const(from, i);

		ok = !bt_field_class_bit_array_add_flag(
			to, bt_field_class_bit_array_flag_get_label(flag),
			bt_field_class_bit_array_flag_borrow_index_ranges_const(flag));
	}
	return ok;
}

#define COPY_TEXT(kind, property, to, from)   \
	(!bt_##kind##_get_##property(from) || \
	 !bt_##kind##_set_##property(to, bt_##kind##_get_##property(from)))

bool mip1_complete_event_class(bt_event_class *to, const bt_event_class *from)
{
	return COPY_TEXT(event_class, namespace, to, from) && COPY_TEXT(event_class, uid, to, from);
}

bool mip1_complete_stream_class(bt_stream_class *to, const bt_stream_class *from)
{
	return COPY_TEXT(stream_class, namespace, to, from) &&
	       COPY_TEXT(stream_class, uid, to, from);
}

/* The UID stays behind, like the UUID that it replaces. */
bool mip1_complete_trace(bt_trace *to, const bt_trace *from)
{
	return COPY_TEXT(trace, namespace, to, from);
}

#endif
