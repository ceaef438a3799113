// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/copy.h"

#include "babeltrace/mip1.h"

static bt_field_class *keep_if(bool ok, bt_field_class *class)
{
	if (ok)
		return class;
	bt_field_class_put_ref(class);
	return NULL;
}

static const bt_field_class *scope_root(const struct class_copier *copier,
					bt_field_path_scope scope)
{
	switch (scope) {
	case BT_FIELD_PATH_SCOPE_PACKET_CONTEXT:
		return bt_stream_class_borrow_packet_context_field_class_const(
			copier->stream_class);
	case BT_FIELD_PATH_SCOPE_EVENT_COMMON_CONTEXT:
		return bt_stream_class_borrow_event_common_context_field_class_const(
			copier->stream_class);
	case BT_FIELD_PATH_SCOPE_EVENT_SPECIFIC_CONTEXT:
		return bt_event_class_borrow_specific_context_field_class_const(
			copier->event_class);
	default:
		return bt_event_class_borrow_payload_field_class_const(copier->event_class);
	}
}

static const bt_field_class *step(const bt_field_class *class, const bt_field_path_item *item)
{
	uint64_t index;

	if (class_is(class, BT_FIELD_CLASS_TYPE_ARRAY))
		return bt_field_class_array_borrow_element_field_class_const(class);
	if (class_is(class, BT_FIELD_CLASS_TYPE_OPTION))
		return bt_field_class_option_borrow_field_class_const(class);
	index = bt_field_path_item_index_get_index(item);
	if (class_is(class, BT_FIELD_CLASS_TYPE_VARIANT))
		return bt_field_class_variant_option_borrow_field_class_const(
			bt_field_class_variant_borrow_option_by_index_const(class, index));
	return bt_field_class_structure_member_borrow_field_class_const(
		bt_field_class_structure_borrow_member_by_index_const(class, index));
}

/* A length or selector comes before its user, so it has been copied. */
static bt_field_class *linked_copy(const struct class_copier *copier, const bt_field_path *path)
{
	const bt_field_class *class = scope_root(copier, bt_field_path_get_root_scope(path));

	for (uint64_t i = 0; i < bt_field_path_get_item_count(path); i++)
		class = step(class, bt_field_path_borrow_item_by_index_const(path, i));
	return table_get_ptr(copier->copies, (uintptr_t) class);
}

static bool copy_mapping(bt_field_class *to, const bt_field_class *from, uint64_t index)
{
	const bt_field_class_enumeration_unsigned_mapping *plain;
	const bt_field_class_enumeration_signed_mapping *sign;

	if (class_is(from, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
		sign = bt_field_class_enumeration_signed_borrow_mapping_by_index_const(from, index);
		return !bt_field_class_enumeration_signed_add_mapping(
			to,
			bt_field_class_enumeration_mapping_get_label(
				bt_field_class_enumeration_signed_mapping_as_mapping_const(sign)),
			bt_field_class_enumeration_signed_mapping_borrow_ranges_const(sign));
	}
	plain = bt_field_class_enumeration_unsigned_borrow_mapping_by_index_const(from, index);
	return !bt_field_class_enumeration_unsigned_add_mapping(
		to,
		bt_field_class_enumeration_mapping_get_label(
			bt_field_class_enumeration_unsigned_mapping_as_mapping_const(plain)),
		bt_field_class_enumeration_unsigned_mapping_borrow_ranges_const(plain));
}

static bt_field_class *copy_integer(bt_trace_class *owner, const bt_field_class *from)
{
	bool is_signed = class_is(from, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	bool is_enum = class_is(from, BT_FIELD_CLASS_TYPE_ENUMERATION);
	uint64_t mappings = is_enum ? bt_field_class_enumeration_get_mapping_count(from) : 0;
	bt_field_class *to;
	bool ok = true;

	if (is_enum)
		to = is_signed ? bt_field_class_enumeration_signed_create(owner) :
				 bt_field_class_enumeration_unsigned_create(owner);
	else
		to = is_signed ? bt_field_class_integer_signed_create(owner) :
				 bt_field_class_integer_unsigned_create(owner);
	if (!to)
		return NULL;
	bt_field_class_integer_set_field_value_range(
		to, bt_field_class_integer_get_field_value_range(from));
	bt_field_class_integer_set_preferred_display_base(
		to, bt_field_class_integer_get_preferred_display_base(from));
	for (uint64_t i = 0; ok && i < mappings; i++)
		ok = copy_mapping(to, from, i);
	return keep_if(ok, to);
}

static bool copy_member(const struct class_copier *copier, bt_field_class *to,
			const bt_field_class *from, uint64_t index)
{
	const bt_field_class_structure_member *member =
		bt_field_class_structure_borrow_member_by_index_const(from, index);
	bt_field_class *class = copy_field_class(
		copier, bt_field_class_structure_member_borrow_field_class_const(member));
	bool ok = class && !bt_field_class_structure_append_member(
				   to, bt_field_class_structure_member_get_name(member), class);

	if (ok)
		bt_field_class_structure_member_set_user_attributes(
			bt_field_class_structure_borrow_member_by_index(to, index),
			bt_field_class_structure_member_borrow_user_attributes_const(member));
	bt_field_class_put_ref(class);
	return ok;
}

static bt_field_class *copy_structure(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *to = bt_field_class_structure_create(copier->trace_class);
	bool ok = to;

	for (uint64_t i = 0; ok && i < bt_field_class_structure_get_member_count(from); i++)
		ok = copy_member(copier, to, from, i);
	return keep_if(ok, to);
}

static bt_field_class *create_array(const struct class_copier *copier, const bt_field_class *from,
				    bt_field_class *element)
{
	bt_trace_class *owner = copier->trace_class;
	bt_field_class *length = NULL;

	if (class_is(from, BT_FIELD_CLASS_TYPE_STATIC_ARRAY))
		return bt_field_class_array_static_create(
			owner, element, bt_field_class_array_static_get_length(from));
	if (IS_MIP_1(field_class, from))
		return mip1_copy_dynamic_array(owner, from, element);
	if (class_is(from, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY_WITH_LENGTH_FIELD))
		length = linked_copy(
			copier,
			bt_field_class_array_dynamic_with_length_field_borrow_length_field_path_const(
				from));
	return bt_field_class_array_dynamic_create(owner, element, length);
}

static bt_field_class *copy_array(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *element = copy_field_class(
		copier, bt_field_class_array_borrow_element_field_class_const(from));
	bt_field_class *to = element ? create_array(copier, from, element) : NULL;

	bt_field_class_put_ref(element);
	return to;
}

static bt_field_class *create_option(const struct class_copier *copier, const bt_field_class *from,
				     bt_field_class *content)
{
	bt_trace_class *owner = copier->trace_class;
	bt_field_class *selector;

	if (IS_MIP_1(field_class, from))
		return mip1_copy_option(owner, from, content);
	if (!class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_SELECTOR_FIELD))
		return bt_field_class_option_without_selector_create(owner, content);
	selector = linked_copy(
		copier,
		bt_field_class_option_with_selector_field_borrow_selector_field_path_const(from));
	if (class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_UNSIGNED_INTEGER_SELECTOR_FIELD))
		return bt_field_class_option_with_selector_field_integer_unsigned_create(
			owner, content, selector,
			bt_field_class_option_with_selector_field_integer_unsigned_borrow_selector_ranges_const(
				from));
	if (class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_SIGNED_INTEGER_SELECTOR_FIELD))
		return bt_field_class_option_with_selector_field_integer_signed_create(
			owner, content, selector,
			bt_field_class_option_with_selector_field_integer_signed_borrow_selector_ranges_const(
				from));
	return bt_field_class_option_with_selector_field_bool_create(owner, content, selector);
}

static bt_field_class *copy_option(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *content =
		copy_field_class(copier, bt_field_class_option_borrow_field_class_const(from));
	bt_field_class *to = content ? create_option(copier, from, content) : NULL;

	bt_field_class_put_ref(content);
	if (to && class_is(from, BT_FIELD_CLASS_TYPE_OPTION_WITH_BOOL_SELECTOR_FIELD))
		bt_field_class_option_with_selector_field_bool_set_selector_is_reversed(
			to,
			bt_field_class_option_with_selector_field_bool_selector_is_reversed(from));
	return to;
}

static bool append_alternative(bt_field_class *to, const bt_field_class *from, uint64_t index,
			       const char *name, bt_field_class *class)
{
	if (class_is(from, BT_FIELD_CLASS_TYPE_VARIANT_WITH_UNSIGNED_INTEGER_SELECTOR_FIELD))
		return !bt_field_class_variant_with_selector_field_integer_unsigned_append_option(
			to, name, class,
			bt_field_class_variant_with_selector_field_integer_unsigned_option_borrow_ranges_const(
				bt_field_class_variant_with_selector_field_integer_unsigned_borrow_option_by_index_const(
					from, index)));
	if (class_is(from, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SIGNED_INTEGER_SELECTOR_FIELD))
		return !bt_field_class_variant_with_selector_field_integer_signed_append_option(
			to, name, class,
			bt_field_class_variant_with_selector_field_integer_signed_option_borrow_ranges_const(
				bt_field_class_variant_with_selector_field_integer_signed_borrow_option_by_index_const(
					from, index)));
	return !bt_field_class_variant_without_selector_append_option(to, name, class);
}

static bool copy_alternative(const struct class_copier *copier, bt_field_class *to,
			     const bt_field_class *from, uint64_t index)
{
	const bt_field_class_variant_option *option =
		bt_field_class_variant_borrow_option_by_index_const(from, index);
	bt_field_class *class = copy_field_class(
		copier, bt_field_class_variant_option_borrow_field_class_const(option));
	bool ok =
		class && append_alternative(to, from, index,
					    bt_field_class_variant_option_get_name(option), class);

	if (ok)
		bt_field_class_variant_option_set_user_attributes(
			bt_field_class_variant_borrow_option_by_index(to, index),
			bt_field_class_variant_option_borrow_user_attributes_const(option));
	bt_field_class_put_ref(class);
	return ok;
}

static bt_field_class *create_variant(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *selector = NULL;

	if (IS_MIP_1(field_class, from))
		return mip1_copy_variant(copier->trace_class, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SELECTOR_FIELD))
		selector = linked_copy(
			copier,
			bt_field_class_variant_with_selector_field_borrow_selector_field_path_const(
				from));
	return bt_field_class_variant_create(copier->trace_class, selector);
}

static bt_field_class *copy_variant(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *to = create_variant(copier, from);
	bool ok = to;

	for (uint64_t i = 0; ok && i < bt_field_class_variant_get_option_count(from); i++)
		ok = copy_alternative(copier, to, from, i);
	return keep_if(ok, to);
}

static bt_field_class *create(const struct class_copier *copier, const bt_field_class *from)
{
	bt_trace_class *owner = copier->trace_class;

	if (class_is(from, BT_FIELD_CLASS_TYPE_INTEGER))
		return copy_integer(owner, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_STRUCTURE))
		return copy_structure(copier, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_ARRAY))
		return copy_array(copier, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_OPTION))
		return copy_option(copier, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_VARIANT))
		return copy_variant(copier, from);
	if (class_is(from, BT_FIELD_CLASS_TYPE_BOOL))
		return bt_field_class_bool_create(owner);
	if (class_is(from, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		return bt_field_class_bit_array_create(owner,
						       bt_field_class_bit_array_get_length(from));
	if (class_is(from, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		return bt_field_class_real_single_precision_create(owner);
	if (class_is(from, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
		return bt_field_class_real_double_precision_create(owner);
	if (IS_MIP_1(field_class, from) && mip1_is_blob(from))
		return mip1_copy_blob_class(owner, from);
	return bt_field_class_string_create(owner);
}

bt_field_class *copy_field_class(const struct class_copier *copier, const bt_field_class *from)
{
	bt_field_class *to = create(copier, from);

	if (!to)
		return NULL;
	bt_field_class_set_user_attributes(to, bt_field_class_borrow_user_attributes_const(from));
	if (IS_MIP_1(field_class, from))
		return keep_if(mip1_complete_field_class(to, from), to);
	return keep_if(table_put_ptr(copier->copies, (uintptr_t)from, to), to);
}
