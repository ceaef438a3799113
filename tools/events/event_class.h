/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event is a name and flat, typed fields: what text, JSON, CTF and babeltrace2 all show. */
#ifndef NSDUMP_EVENTS_EVENT_CLASS_H
#define NSDUMP_EVENTS_EVENT_CLASS_H

#include "base/buf.h"
#include "capture/schema.h"

/* Of longer byte fields, such as a copied file, only JSON shows more than the size. */
#define EVENT_BYTES_SHOWN 64

enum value_kind {
	VALUE_NUMBER,
	VALUE_TEXT,
	VALUE_BYTES, /* shown as a hexadecimal string */
	VALUE_ARGUMENTS, /* bytes with a NUL after each text: a list, or in a trace one string */
};

struct event_field {
	const char *name;
	enum value_kind kind;
	enum field_type type; /* of a number */
	bool is_array; /* of numbers or texts */
	bool is_length; /* CTF needs it before an array; text and JSON leave it out */
	u16 length; /* for an array, the index of that field */
};

struct event_class {
	const char *name;
	const struct event_field *fields;
	u16 nr_fields;
};

/*
 * A number is `number`, sign-extended, and a text is the string `data`. Bytes and arrays are
 * `number` elements from `data` on, `stride` bytes apart; the elements of a text array are pointers.
 */
struct event_value {
	u64 number;
	const void *data;
	size_t stride;
};

struct event {
	const struct event_class *class;
	const struct event_value *values; /* one for each field */
	u64 timestamp;
};

static inline bool event_field_is_signed(const struct event_field *field)
{
	return field->type == FIELD_S32 || field->type == FIELD_S64;
}

/* Of a number, in bytes. */
static inline size_t event_field_size(const struct event_field *field)
{
	return field_size(&(struct field){ .type = field->type });
}

static inline struct event_value event_element(const struct event_field *field,
					       const struct event_value *array, size_t index)
{
	const void *at = (const char *)array->data + index * array->stride;

	if (field->kind == VALUE_TEXT)
		return (struct event_value){ .data = *(const char *const *)at };
	return (struct event_value){ .number = field_number(&(struct field){ .type = field->type },
							    at) };
}

/* A text or bytes as the string that a trace holds: valid UTF-8, without its NUL. */
void event_add_string(struct buf *buf, const struct event_field *field,
		      const struct event_value *value);

/* One line, with its newline. */
void event_add_text(struct buf *buf, const struct event *event);
void event_add_json(struct buf *buf, const struct event *event);

#endif
