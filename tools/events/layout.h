/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Derives a record's event class from its schema, with where each field's value comes from. */
#ifndef NSDUMP_EVENTS_LAYOUT_H
#define NSDUMP_EVENTS_LAYOUT_H

#include "base/intern.h"
#include "events/event_class.h"
#include "events/names.h"

struct binding {
	enum field_origin origin;
	const struct field *from;
	u64 (*convert)(u64 number);
	number_namer namer;
};

struct event_layout {
	struct event_class class;
	VEC(struct event_field) fields;
	VEC(struct binding) bindings; /* one for each field */

	/* Private. */
	const struct schema *schema;
	struct intern names;
	size_t levels_length; /* 1 + the index of the length that the level arrays share */
	bool failed;
};

/* NULL when memory runs out. */
struct event_layout *layout_create(const struct schema *schema);
void layout_destroy(struct event_layout *layout);

#endif
