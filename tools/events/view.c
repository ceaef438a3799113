// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/view.h"

#include "events/layout.h"

static const struct event_field unknown_fields[] = {
	{ "record_id", VALUE_NUMBER, FIELD_U16 },
	{ "size", VALUE_NUMBER, FIELD_U32 },
};

static const struct event_class unknown_class = { .name = "nsdump_unknown",
						  .fields = unknown_fields,
						  .nr_fields = ARRAY_SIZE(unknown_fields) };

static const struct nsd_task *task_of(const struct nsd_header *rec, const struct schema *schema)
{
	static const struct nsd_task no_task;

	if (rec->id == NSD_TASK)
		return record_as(rec, nsd_task);
	for (size_t i = 0; i < schema->nr_fields; i++) {
		const struct nsd_span *span;

		if (schema->fields[i].type != FIELD_TASK)
			continue;
		span = (const void *)((const char *)rec + schema->fields[i].offset);
		if (span->size)
			return record_bytes(rec, *span);
	}
	return &no_task;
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
	view->task = schema ? task_of(rec, schema) : NULL;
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
	const struct nsd_span *span = (const void *)((const char *)base + from->offset);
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
