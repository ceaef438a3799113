// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checking records that come from outside, and widening those of older releases. */
#include <string.h>

#include "capture/record.h"

/* The sizes in format 1. No release writes less. */
#define LEVEL_SIZE_MIN 32
#define TASK_SIZE_MIN 144

static const char *check(const struct nsd_header *rec, size_t size, bool *narrow);

static bool has_field(const struct nsd_header *rec, const struct field *field)
{
	return field->offset + field_size(field) <= rec->fixed_size;
}

static const char *check_levels(const struct nsd_task *task, bool *narrow)
{
	size_t stride;

	if (!task->nr_levels || task->nr_levels > NSD_MAX_LEVELS)
		return "a task has an impossible number of levels";
	stride = task->levels.size / task->nr_levels;
	if (stride < LEVEL_SIZE_MIN || stride % NSD_RECORD_ALIGN ||
	    stride * task->nr_levels != task->levels.size)
		return "a task's level records have an impossible size";
	if (stride < sizeof(struct nsd_level))
		*narrow = true;
	for (unsigned int i = 0; i < task->nr_levels; i++)
		if (record_level(task, i)->level != i)
			return "a task's levels are out of order";
	if (record_level(task, 0)->vtid != task->tid || record_level(task, 0)->vpid != task->pid)
		return "a task's ids disagree with its level 0";
	return NULL;
}

static const char *check_inner_task(const struct nsd_header *rec, struct nsd_span span,
				    bool *narrow)
{
	const struct nsd_header *task = record_bytes(rec, span);

	if (!span.size && rec->id == NSD_REFRESH)
		return NULL;
	if (span.size < sizeof(*task) || task->id != NSD_TASK)
		return "an event lacks its task";
	return check(task, span.size, narrow);
}

static const char *check_span(const struct nsd_header *rec, const struct field *field, bool *narrow)
{
	struct nsd_span span = *field_span(field, rec);

	if (span.offset > rec->size || span.size > rec->size - span.offset ||
	    (span.size && span.offset < rec->fixed_size))
		return "a field lies outside its record";
	if (field->type == FIELD_BYTES)
		return NULL;
	if (field->type == FIELD_TEXT)
		return span.size && record_text(rec, span)[span.size - 1] ? "a text has no end" :
									    NULL;
	if ((span.offset | span.size) % NSD_RECORD_ALIGN)
		return "a field is not aligned";
	if (field->type == FIELD_LEVELS)
		return check_levels(record_as(rec, nsd_task), narrow);
	return field->type == FIELD_TASK ? check_inner_task(rec, span, narrow) : NULL;
}

static const char *check_field(const struct nsd_header *rec, const struct field *field,
			       bool *narrow)
{
	if (!has_field(rec, field))
		return field->type == FIELD_TASK ? "an event lacks its task" : NULL;
	if (field->type == FIELD_COMM)
		return ((const char *)rec)[field->offset + NSD_COMM_LEN - 1] ? "a name has no end" :
									       NULL;
	return check_span(rec, field, narrow);
}

static const char *check(const struct nsd_header *rec, size_t size, bool *narrow)
{
	const struct schema *schema;

	if (size < sizeof(*rec) || rec->size > size)
		return "a record is cut short";
	if (rec->size > NSD_RECORD_MAX || rec->fixed_size > rec->size ||
	    rec->fixed_size < (rec->id == NSD_TASK ? TASK_SIZE_MIN : sizeof(*rec)) ||
	    (rec->size | rec->fixed_size) % NSD_RECORD_ALIGN)
		return "a record has an impossible size";
	schema = schema_of(rec->id);
	if (!schema)
		return NULL;
	if (rec->fixed_size < schema->fixed_size)
		*narrow = true;
	for (unsigned int i = 0; i < schema->nr_fields; i++) {
		const struct field *field = &schema->fields[i];
		const char *fault =
			field->type >= FIELD_COMM ? check_field(rec, field, narrow) : NULL;

		if (fault)
			return fault;
	}
	if (rec->id == NSD_SAMPLE && !*narrow &&
	    record_as(rec, nsd_sample)->nr_kernel > record_as(rec, nsd_sample)->chain.size / 8)
		return "a sample has more kernel frames than frames";
	return NULL;
}

static void widen_levels(const struct nsd_task *task, struct buf *out)
{
	size_t known = min((size_t)task->levels.size / task->nr_levels, sizeof(struct nsd_level));

	for (unsigned int i = 0; i < task->nr_levels; i++) {
		buf_add(out, record_level(task, i), known);
		buf_add_zeros(out, sizeof(struct nsd_level) - known);
	}
}

/* Appends @rec as this release would have written it. */
static void widen(const struct nsd_header *rec, struct buf *out)
{
	const struct schema *schema = schema_of(rec->id);
	size_t kept = min(rec->fixed_size, schema->fixed_size);
	struct nsd_header *header;
	size_t at = out->len;

	buf_add(out, rec, kept);
	buf_add_zeros(out, schema->fixed_size - kept);
	for (unsigned int i = 0; i < schema->nr_fields && !out->failed; i++) {
		const struct field *field = &schema->fields[i];
		struct nsd_span span = { .offset = (u32)(out->len - at), .size = 0 };

		if (field->type < FIELD_TEXT || !has_field(rec, field) ||
		    !field_span(field, rec)->size)
			continue;
		if (field->type == FIELD_TASK)
			widen(record_bytes(rec, *field_span(field, rec)), out);
		else if (field->type == FIELD_LEVELS)
			widen_levels(record_as(rec, nsd_task), out);
		else
			buf_add(out, record_bytes(rec, *field_span(field, rec)),
				field_span(field, rec)->size);
		span.size = (u32)(out->len - at) - span.offset;
		buf_add_zeros(out, ALIGN_UP(out->len, NSD_RECORD_ALIGN) - out->len);
		if (!out->failed)
			memcpy(out->data + at + field->offset, &span, sizeof(span));
	}
	if (out->failed)
		return;
	header = (void *)(out->data + at);
	header->fixed_size = schema->fixed_size;
	header->size = (u32)(out->len - at);
}

const char *record_check(const struct nsd_header **rec, size_t size, struct buf *scratch)
{
	bool narrow = false;
	const char *fault = check(*rec, size, &narrow);

	if (fault || !narrow)
		return fault;
	scratch->len = 0;
	widen(*rec, scratch);
	if (scratch->failed)
		return "out of memory";
	*rec = (const void *)scratch->data;
	narrow = false;
	return check(*rec, scratch->len, &narrow);
}
