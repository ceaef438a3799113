/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an event differs from its record: LTTng's names and fields, and numbers shown as words. */
#ifndef NSDUMP_EVENTS_NAMES_H
#define NSDUMP_EVENTS_NAMES_H

#include "capture/schema.h"

/* The numbers in LTTng's lttng_statedump_process_state. */
#define LTTNG_MODE_UNKNOWN 5

enum lttng_status {
	LTTNG_UNNAMED = 0,
	LTTNG_WAIT_FORK = 1,
	LTTNG_WAIT_CPU = 2,
	LTTNG_EXIT = 3,
	LTTNG_ZOMBIE = 4,
	LTTNG_WAIT = 5,
	LTTNG_RUN = 6,
	LTTNG_DEAD = 7,
};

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

/* For an enum nsd_clock. */
const char *name_clock(u64 clock);

#endif
