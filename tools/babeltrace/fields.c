// SPDX-License-Identifier: GPL-2.0-or-later
#include "babeltrace/fields.h"

#include "babeltrace/mip1.h"

static bt_field_class *scalar_class(bt_trace_class *trace_class, const struct event_field *field)
{
	bt_field_class *class;

	if (field->kind != VALUE_NUMBER)
		return bt_field_class_string_create(trace_class);
	class = event_field_is_signed(field) ? bt_field_class_integer_signed_create(trace_class) :
					       bt_field_class_integer_unsigned_create(trace_class);
	if (!class)
		return NULL;
	bt_field_class_integer_set_field_value_range(class, event_field_size(field) * 8);
	if (field->type == FIELD_X64)
		bt_field_class_integer_set_preferred_display_base(
			class, BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL);
	return class;
}

bool fields_append(bt_trace_class *owner, bt_field_class *structure, bool is_context,
		   const struct event_class *class)
{
	uint64_t first = bt_field_class_structure_get_member_count(structure);
	bool ok = true;

	for (size_t i = 0; ok && i < class->nr_fields; i++) {
		const struct event_field *field = &class->fields[i];
		bt_field_class *member = scalar_class(owner, field);

		if (member && field->is_array) {
			bt_field_class *element = member;
			bt_field_class *length = bt_field_class_structure_member_borrow_field_class(
				bt_field_class_structure_borrow_member_by_index(
					structure, first + field->length));

			if (IS_MIP_1(trace_class, owner))
				member = mip1_create_array(owner, element, is_context,
							   class->fields[field->length].name);
			else
				member =
					bt_field_class_array_dynamic_create(owner, element, length);
			bt_field_class_put_ref(element);
		}
		ok = member &&
		     !bt_field_class_structure_append_member(structure, field->name, member);
		bt_field_class_put_ref(member);
	}
	return ok;
}

static bool set_scalar(struct buf *scratch, bt_field *to, const struct event_field *field,
		       const struct event_value *value)
{
	if (field->kind != VALUE_NUMBER) {
		scratch->len = 0;
		event_add_string(scratch, field, value);
		return !bt_field_string_set_value(to, buf_str(scratch)) && !scratch->failed;
	}
	if (event_field_is_signed(field))
		bt_field_integer_signed_set_value(to, (s64)value->number);
	else
		bt_field_integer_unsigned_set_value(to, value->number);
	return true;
}

static bool set_field(struct buf *scratch, bt_field *to, const struct event_field *field,
		      const struct event_value *value)
{
	bool ok;

	if (!field->is_array)
		return set_scalar(scratch, to, field, value);
	ok = !bt_field_array_dynamic_set_length(to, value->number);
	for (size_t i = 0; ok && i < value->number; i++) {
		struct event_value element = event_element(field, value, i);

		ok = set_scalar(scratch, bt_field_array_borrow_element_field_by_index(to, i), field,
				&element);
	}
	return ok;
}

bool fields_set(bt_field *structure, const struct event *event, struct buf *scratch)
{
	const struct event_class *class = event->class;
	uint64_t first =
		bt_field_class_structure_get_member_count(bt_field_borrow_class_const(structure)) -
		class->nr_fields;
	bool ok = true;

	for (size_t i = 0; ok && i < class->nr_fields; i++)
		ok = set_field(
			scratch,
			bt_field_structure_borrow_member_field_by_index(structure, first + i),
			&class->fields[i], &event->values[i]);
	return ok;
}
