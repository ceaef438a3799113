// SPDX-License-Identifier: GPL-2.0-or-later
/* Events as lines of text and of JSON. */
#include "events/event_class.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/times.h"

static void add_arguments(struct buf *buf, const struct event_value *value, char separator,
			  void (*add)(struct buf *, const char *))
{
	/* The last one may have been cut before its NUL. */
	AUTO_FREE char *copy = calloc(1, value->number + 1);

	if (!copy) {
		buf->failed = true;
		return;
	}
	memcpy(copy, value->data, value->number);
	for (size_t at = 0; at < value->number; at += strlen(copy + at) + 1) {
		if (at)
			buf_add_char(buf, separator);
		add(buf, copy + at);
	}
}

void event_add_string(struct buf *buf, const struct event_field *field,
		      const struct event_value *value)
{
	if (field->kind == VALUE_TEXT)
		text_add_utf8(buf, value->data);
	else if (field->kind == VALUE_ARGUMENTS)
		add_arguments(buf, value, ' ', text_add_utf8);
	else if (value->number <= EVENT_BYTES_SHOWN)
		text_add_hex(buf, value->data, value->number);
}

static void add_scalar(struct buf *buf, const struct event_field *field,
		       const struct event_value *value, bool json)
{
	switch (field->kind) {
	case VALUE_NUMBER:
		if (field->type == FIELD_X64 && !json)
			buf_printf(buf, "0x%llx", value->number);
		else if (event_field_is_signed(field))
			buf_add_s64(buf, (s64)value->number);
		else
			buf_add_u64(buf, value->number);
		break;
	case VALUE_TEXT:
		(json ? text_add_json : text_add_quoted)(buf, value->data);
		break;
	case VALUE_ARGUMENTS:
		buf_add_char(buf, '[');
		add_arguments(buf, value, ',', json ? text_add_json : text_add_quoted);
		buf_add_char(buf, ']');
		break;
	case VALUE_BYTES:
		buf_add_char(buf, '"');
		text_add_hex(buf, value->data, value->number);
		buf_add_char(buf, '"');
		break;
	}
}

static void add_value(struct buf *buf, const struct event_field *field,
		      const struct event_value *value, bool json)
{
	if (!field->is_array) {
		add_scalar(buf, field, value, json);
		return;
	}
	buf_add_char(buf, '[');
	for (size_t i = 0; i < value->number; i++) {
		struct event_value element = event_element(field, value, i);

		if (i)
			buf_add_char(buf, ',');
		add_scalar(buf, field, &element, json);
	}
	buf_add_char(buf, ']');
}

void event_add_text(struct buf *buf, const struct event *event)
{
	times_add_seconds(buf, event->timestamp);
	buf_add_char(buf, ' ');
	buf_add_str(buf, event->class->name);
	for (size_t i = 0; i < event->class->nr_fields; i++) {
		const struct event_field *field = &event->class->fields[i];
		const struct event_value *value = &event->values[i];

		if (field->is_length ||
		    (field->kind == VALUE_BYTES && value->number > EVENT_BYTES_SHOWN))
			continue;
		buf_add_char(buf, ' ');
		buf_add_str(buf, field->name);
		buf_add_char(buf, '=');
		add_value(buf, field, value, false);
	}
	buf_add_char(buf, '\n');
}

void event_add_json(struct buf *buf, const struct event *event)
{
	struct json json = { .buf = buf, .compact = true };

	json_open(&json, NULL, '{');
	json_text(&json, "event", event->class->name);
	json_u64(&json, "timestamp", event->timestamp);
	for (size_t i = 0; i < event->class->nr_fields; i++) {
		const struct event_field *field = &event->class->fields[i];

		if (!field->is_length)
			add_value(json_value(&json, field->name), field, &event->values[i], true);
	}
	json_finish(&json);
}
