// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An event has LTTng's fields, if LTTng has the event, and then whatever else its record, its task
 * and its levels hold. So a field that is appended to a record needs no code here.
 */
#include "events/view.h"

#include <stdarg.h>
#include <string.h>

#include "base/intern.h"
#include "events/names.h"

#define NAME_MAX_LEN 96

struct binding {
	enum field_origin origin;
	const struct field *from;
	u64 (*convert)(u64 number);
	number_namer namer;
};

/* A record's event class, with where each field's value comes from. */
struct event_layout {
	struct event_class class;
	VEC(struct event_field) fields;
	VEC(struct binding) bindings; /* one for each field */
	const struct schema *schema;
	const struct field *task; /* of the record, if it holds one */
	struct intern names;
	size_t levels_length; /* 1 + the index of the length that the level arrays share */
	bool failed;
};

static void layout_destroy(struct event_layout *layout)
{
	if (!layout)
		return;
	vec_deinit(&layout->fields);
	vec_deinit(&layout->bindings);
	intern_deinit(&layout->names);
	free(layout);
}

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

		if (from->type == FIELD_TASK)
			layout->task = from;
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

/* NULL when memory runs out. */
static struct event_layout *layout_create(const struct schema *schema)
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
	if (layout->task) {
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

static const struct event_field unknown_fields[] = {
	{ "record_id", VALUE_NUMBER, FIELD_U16 },
	{ "size", VALUE_NUMBER, FIELD_U32 },
};

static const struct event_class unknown_class = { .name = "nsdump_unknown",
						  .fields = unknown_fields,
						  .nr_fields = ARRAY_SIZE(unknown_fields) };

static const struct nsd_task *task_of(const struct nsd_header *rec, const struct field *field)
{
	static const struct nsd_task no_task;
	const struct nsd_span *span = field ? field_span(field, rec) : NULL;

	if (rec->id == NSD_TASK)
		return record_as(rec, nsd_task);
	return span && span->size ? record_bytes(rec, *span) : &no_task;
}

struct error *view_set(struct event_view *view, const struct nsd_header *rec)
{
	const struct schema *schema = schema_of(rec->id);
	size_t nr_fields = unknown_class.nr_fields;

	view->left = 0;
	if (schema) {
		if (!view->layouts[rec->id])
			view->layouts[rec->id] = layout_create(schema);
		if (!view->layouts[rec->id])
			return error_oom();
		nr_fields = view->layouts[rec->id]->class.nr_fields;
	}
	if (!vec_reserve(&view->values, nr_fields))
		return error_oom();
	view->rec = rec;
	view->task = schema ? task_of(rec, view->layouts[rec->id]->task) : NULL;
	view->left = rec->id == NSD_TASK ? record_as(rec, nsd_task)->nr_levels : 1;
	return NULL;
}

static struct event_value levels_value(const struct nsd_task *task, const struct field *from)
{
	if (!task->nr_levels)
		return (struct event_value){ 0 };
	return (struct event_value){ .number = task->nr_levels,
				     .data = (const char *)record_level(task, 0) + from->offset,
				     .stride = task->levels.size / task->nr_levels };
}

static struct event_value span_value(const void *base, const struct field *from)
{
	const struct nsd_span *span = field_span(from, base);
	size_t stride = from->type == FIELD_WORDS ? sizeof(u64) : 1;

	if (from->type == FIELD_TEXT)
		return (struct event_value){ .data = record_text(base, *span) };
	return (struct event_value){ .number = span->size / stride,
				     .data = record_bytes(base, *span),
				     .stride = stride };
}

/* An array's or bytes' value serves for the field that gives its length too. */
static struct event_value value_of(const struct event_view *view, const struct binding *binding)
{
	const struct field *from = binding->from;
	const void *base = view->rec;
	u64 number = 0;

	if (binding->origin == FROM_LEVELS)
		return levels_value(view->task, from);
	if (binding->origin == FROM_TASK)
		base = view->task;
	else if (binding->origin == FROM_LEVEL)
		base = record_level(view->task, view->left);
	if (from && from->type >= FIELD_TEXT)
		return span_value(base, from);
	if (from && from->type == FIELD_COMM)
		return (struct event_value){ .data = (const char *)base + from->offset };
	if (from)
		number = field_number(from, base);
	if (binding->namer)
		return (struct event_value){ .data = binding->namer(number) };
	return (struct event_value){ .number =
					     binding->convert ? binding->convert(number) : number };
}

bool view_next(struct event_view *view, struct event *event)
{
	struct event_value *values = view->values.at;
	const struct event_layout *layout;

	if (!view->left)
		return false;
	view->left--;
	*event = (struct event){ .class = &unknown_class,
				 .values = values,
				 .timestamp = view->rec->timestamp };
	if (!view->task) {
		values[0].number = view->rec->id;
		values[1].number = view->rec->size;
		return true;
	}
	layout = view->layouts[view->rec->id];
	event->class = &layout->class;
	for (size_t i = 0; i < layout->bindings.len; i++)
		values[i] = value_of(view, &layout->bindings.at[i]);
	return true;
}

void view_deinit(struct event_view *view)
{
	for (size_t i = 0; i < ARRAY_SIZE(view->layouts); i++)
		layout_destroy(view->layouts[i]);
	vec_deinit(&view->values);
	*view = (struct event_view){ 0 };
}
