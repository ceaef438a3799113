// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An event has LTTng's fields, if LTTng has the event, and then whatever else its record, its task
 * and its levels hold. So a field that is appended to a record needs no code here.
 */
#include "events/layout.h"

#include <stdarg.h>
#include <string.h>

#define NAME_MAX_LEN 96

static PRINTF(2, 3) const char *make_name(struct event_layout *layout, const char *fmt, ...)
{
	char name[NAME_MAX_LEN];
	va_list args;
	u32 number;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	number = intern_add_str(&layout->names, name);
	layout->failed |= number == INTERN_NONE;
	return layout->failed ? "" : intern_get(&layout->names, number);
}

static const struct schema *schema_at(const struct event_layout *layout, enum field_origin origin)
{
	if (origin == FROM_RECORD)
		return layout->schema;
	return origin == FROM_TASK ? schema_of(NSD_TASK) : &schema_level;
}

static void push(struct event_layout *layout, struct event_field field, struct binding binding)
{
	if (!layout->failed)
		layout->failed =
			!vec_push(&layout->fields, field) || !vec_push(&layout->bindings, binding);
}

static void push_array(struct event_layout *layout, struct event_field field,
		       struct binding binding)
{
	bool of_levels = binding.origin == FROM_LEVELS;
	size_t length = of_levels ? layout->levels_length : 0;

	if (!length) {
		const char *name = of_levels ? "vtids" : field.name;

		push(layout,
		     (struct event_field){ .name = make_name(layout, "_%s_length", name),
					   .kind = VALUE_NUMBER,
					   .type = FIELD_U32,
					   .is_length = true },
		     binding);
		length = layout->fields.len;
	}
	if (of_levels)
		layout->levels_length = length;
	field.is_array = true;
	field.length = (u16)(length - 1);
	push(layout, field, binding);
}

static void add_field(struct event_layout *layout, const char *name, enum field_origin origin,
		      const struct field *from)
{
	struct binding binding = { .origin = origin, .from = from };
	struct event_field field = { .name = name, .kind = VALUE_NUMBER, .type = from->type };

	binding.namer = namer_of(schema_at(layout, origin)->id, from->name);
	if (from->type == FIELD_BYTES && (!strcmp(name, "args") || !strcmp(name, "argv"))) {
		field.kind = VALUE_ARGUMENTS;
	} else if (from->type == FIELD_BYTES) {
		push(layout,
		     (struct event_field){ .name = make_name(layout, "%s_size", name),
					   .kind = VALUE_NUMBER,
					   .type = FIELD_U32 },
		     binding);
		field.kind = VALUE_BYTES;
	} else if (from->type == FIELD_WORDS) {
		field.type = FIELD_X64;
	} else if (from->type >= FIELD_COMM || binding.namer) {
		field.kind = VALUE_TEXT;
	}
	if (from->type == FIELD_WORDS || origin == FROM_LEVELS)
		push_array(layout, field, binding);
	else
		push(layout, field, binding);
}

static void add_lttng_field(struct event_layout *layout, const struct lttng_field *lttng)
{
	const struct schema *schema = schema_at(layout, lttng->origin);
	const struct field *from = NULL;

	for (size_t i = 0; i < schema->nr_fields && lttng->origin != FROM_NOWHERE; i++)
		if (!strcmp(schema->fields[i].name, lttng->from ?: lttng->name))
			from = &schema->fields[i];
	if (from && !lttng->convert)
		add_field(layout, lttng->name, lttng->origin, from);
	else
		push(layout,
		     (struct event_field){
			     .name = lttng->name, .kind = VALUE_NUMBER, .type = FIELD_S32 },
		     (struct binding){
			     .origin = lttng->origin, .from = from, .convert = lttng->convert });
}

/* A task's fields keep their own names beside LTTng's, so that all events have them alike. */
static bool is_shown(const struct event_layout *layout, const char *name, enum field_origin origin,
		     const struct field *from)
{
	for (size_t i = 0; i < layout->bindings.len; i++)
		if (layout->bindings.at[i].from == from &&
		    (origin == FROM_RECORD || !strcmp(layout->fields.at[i].name, name)))
			return true;
	return false;
}

static bool is_taken(const struct event_layout *layout, const char *name)
{
	vec_for_each(field, &layout->fields)
		if (!strcmp(field->name, name))
			return true;
	return !strcmp(name, "event") || !strcmp(name, "timestamp");
}

/* Padding, what is shown field by field, and what an array's order already tells. */
static bool is_left_out(enum field_origin origin, const struct field *from)
{
	if (origin == FROM_LEVELS)
		return from->type >= FIELD_COMM || !strcmp(from->name, "level") ||
		       !strcmp(from->name, "parent_ns_inum") || !strcmp(from->name, "reserved");
	return from->type == FIELD_LEVELS || from->type == FIELD_TASK ||
	       !strcmp(from->name, "reserved");
}

static void add_rest(struct event_layout *layout, enum field_origin origin)
{
	const struct schema *schema = schema_at(layout, origin);

	for (size_t i = 0; i < schema->nr_fields; i++) {
		const struct field *from = &schema->fields[i];
		const char *name = from->name;

		if (origin == FROM_LEVELS)
			name = make_name(layout, "%ss", name);
		if (is_left_out(origin, from) || is_shown(layout, name, origin, from))
			continue;
		/* A refresh names the task it asked about, which is the one that it holds. */
		if (origin == FROM_TASK && !strcmp(name, "tid") && is_taken(layout, name))
			continue;
		if (is_taken(layout, name) || (origin == FROM_TASK && !strcmp(name, "flags")))
			name = make_name(layout, "%s_%s", schema->name, name);
		add_field(layout, name, origin, from);
	}
}

static bool holds_task(const struct schema *schema)
{
	for (size_t i = 0; i < schema->nr_fields; i++)
		if (schema->fields[i].type == FIELD_TASK)
			return true;
	return false;
}

struct event_layout *layout_create(const struct schema *schema)
{
	const struct lttng_event *lttng = lttng_event_of(schema->id);
	struct event_layout *layout = calloc(1, sizeof(*layout));

	if (!layout)
		return NULL;
	layout->schema = schema;
	for (size_t i = 0; lttng && lttng->fields[i].name; i++)
		add_lttng_field(layout, &lttng->fields[i]);
	if (schema->id == NSD_TASK) {
		add_rest(layout, FROM_LEVEL);
		add_rest(layout, FROM_TASK);
	} else {
		add_rest(layout, FROM_RECORD);
	}
	if (holds_task(schema)) {
		add_rest(layout, FROM_LEVELS);
		add_rest(layout, FROM_TASK);
	}
	layout->class.name = lttng ? lttng->name : make_name(layout, "nsdump_%s", schema->name);
	layout->class.fields = layout->fields.at;
	layout->class.nr_fields = (u16)layout->fields.len;
	if (!layout->failed)
		return layout;
	layout_destroy(layout);
	return NULL;
}

void layout_destroy(struct event_layout *layout)
{
	if (!layout)
		return;
	vec_deinit(&layout->fields);
	vec_deinit(&layout->bindings);
	intern_deinit(&layout->names);
	free(layout);
}
