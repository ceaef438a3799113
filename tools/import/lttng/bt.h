/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a CTF trace's events in time order through libbabeltrace2. Only nsdump-lttng links it. */
#ifndef NSDUMP_IMPORT_LTTNG_BT_H
#define NSDUMP_IMPORT_LTTNG_BT_H

#include "base/error.h"
#include "import/lttng/lttng.h"

struct bt_field;
struct bt_message;

/* All of it is valid during the visitor's call. */
struct ctf_event {
	const void *class; /* the same for the same kind of event, throughout */
	const char *name; /* NULL for a loss */
	u64 time; /* nanoseconds on the trace's clock, without its offset */
	const struct bt_field *payload; /* these two may be NULL */
	const struct bt_field *context;
	u64 lost; /* events; at least 1 */
	const struct bt_message *message; /* private */
};

struct ctf_clock {
	const char *name; /* or "" */
	char uuid[37]; /* or "" */
	bool from_epoch;
	s64 offset;
};

typedef struct error *(*ctf_visitor)(void *context, const struct ctf_event *event);

/* Stops at the first error: the visitor's, or EBADMSG with babeltrace2's reason. */
struct error *ctf_read(const struct trace_list *traces, ctf_visitor visit, void *context);

/* A text of the trace's environment; "" if it has none. */
const char *ctf_env(const struct ctf_event *event, const char *name);
/* Whether events of this name were enabled, in the stream of this one. */
bool ctf_declares(const struct ctf_event *event, const char *name);
void ctf_clock(const struct ctf_event *event, bool is_ctf2, struct ctf_clock *clock);

/* Members of a structure, which may be NULL. One of another type counts as absent. */
bool ctf_has(const struct bt_field *fields, const char *name); /* a number */
s64 ctf_number(const struct bt_field *fields, const char *name, s64 absent);
const char *ctf_text(const struct bt_field *fields, const char *name); /* NULL if absent */
/* Stores up to @max elements, and returns how many there are. */
size_t ctf_numbers(const struct bt_field *fields, const char *name, u64 *numbers, size_t max);

#endif
