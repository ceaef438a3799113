// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/copy.h"

#include "babeltrace/mip1.h"

static bool is(const bt_field *field, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static bool copy_members(bt_field *to, const bt_field *from)
{
	uint64_t count =
		bt_field_class_structure_get_member_count(bt_field_borrow_class_const(from));
	bool ok = true;

	for (uint64_t i = 0; ok && i < count; i++)
		ok = copy_field(bt_field_structure_borrow_member_field_by_index(to, i),
				bt_field_structure_borrow_member_field_by_index_const(from, i));
	return ok;
}

static bool copy_elements(bt_field *to, const bt_field *from)
{
	uint64_t count = bt_field_array_get_length(from);
	bool ok = is(from, BT_FIELD_CLASS_TYPE_STATIC_ARRAY) ||
		  !bt_field_array_dynamic_set_length(to, count);

	for (uint64_t i = 0; ok && i < count; i++)
		ok = copy_field(bt_field_array_borrow_element_field_by_index(to, i),
				bt_field_array_borrow_element_field_by_index_const(from, i));
	return ok;
}

static bool copy_content(bt_field *to, const bt_field *from)
{
	const bt_field *content = bt_field_option_borrow_field_const(from);

	bt_field_option_set_has_field(to, content != NULL);
	return !content || copy_field(bt_field_option_borrow_field(to), content);
}

static bool copy_selected(bt_field *to, const bt_field *from)
{
	return !bt_field_variant_select_option_by_index(
		       to, bt_field_variant_get_selected_option_index(from)) &&
	       copy_field(bt_field_variant_borrow_selected_option_field(to),
			  bt_field_variant_borrow_selected_option_field_const(from));
}

static void copy_number(bt_field *to, const bt_field *from)
{
	if (is(from, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		bt_field_integer_unsigned_set_value(to, bt_field_integer_unsigned_get_value(from));
	else if (is(from, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		bt_field_integer_signed_set_value(to, bt_field_integer_signed_get_value(from));
	else if (is(from, BT_FIELD_CLASS_TYPE_BOOL))
		bt_field_bool_set_value(to, bt_field_bool_get_value(from));
	else if (is(from, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		bt_field_bit_array_set_value_as_integer(
			to, bt_field_bit_array_get_value_as_integer(from));
	else if (is(from, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		bt_field_real_single_precision_set_value(
			to, bt_field_real_single_precision_get_value(from));
	else
		bt_field_real_double_precision_set_value(
			to, bt_field_real_double_precision_get_value(from));
}

bool copy_field(bt_field *to, const bt_field *from)
{
	if (!from)
		return true;
	/* In 2.0.4 an empty string from a CTF trace keeps the text of an earlier event. */
	if (is(from, BT_FIELD_CLASS_TYPE_STRING))
		return !bt_field_string_set_value(to, bt_field_string_get_length(from) ?
							      bt_field_string_get_value(from) :
							      "");
	if (is(from, BT_FIELD_CLASS_TYPE_STRUCTURE))
		return copy_members(to, from);
	if (is(from, BT_FIELD_CLASS_TYPE_ARRAY))
		return copy_elements(to, from);
	if (is(from, BT_FIELD_CLASS_TYPE_OPTION))
		return copy_content(to, from);
	if (is(from, BT_FIELD_CLASS_TYPE_VARIANT))
		return copy_selected(to, from);
	if (MIP_MAX && mip1_is_blob(bt_field_borrow_class_const(from)))
		return mip1_copy_blob(to, from);
	copy_number(to, from);
	return true;
}
