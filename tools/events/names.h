/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an event differs from its record: LTTng's names and fields, and numbers shown as words. */
#ifndef NSDUMP_EVENTS_NAMES_H
#define NSDUMP_EVENTS_NAMES_H

#include "capture/schema.h"

enum field_origin {
	FROM_NOWHERE, /* a constant */
	FROM_RECORD,
	FROM_TASK, /* the record's task */
	FROM_LEVEL, /* the level that this event stands for */
	FROM_LEVELS, /* every level, as an array */
};

/* A field that LTTng's event of the same name has. */
struct lttng_field {
	const char *name; /* NULL ends a list */
	enum field_origin origin;
	const char *from; /* its name there; NULL if it is the same */
	u64 (*convert)(u64 number);
};

struct lttng_event {
	const char *name;
	const struct lttng_field *fields;
};

/* NULL if LTTng has no event for this record id. */
const struct lttng_event *lttng_event_of(unsigned int id);

/* The result is static and never NULL. */
typedef const char *(*number_namer)(u64 number);

/* NULL if the field is shown as a number. */
number_namer namer_of(unsigned int id, const char *field);

#endif
