/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the task that an event of another trace happened in, in a capture. */
#ifndef NSDUMP_BABELTRACE_JOIN_H
#define NSDUMP_BABELTRACE_JOIN_H

#include <babeltrace2/babeltrace.h>

#include "model/scope.h"

enum match {
	MATCH_EXACT,
	MATCH_ASSUMED, /* the capture does not reach this moment, and the id may have been reused */
	MATCH_IDLE,
	MATCH_NO_ID,
	MATCH_NO_NAMESPACE,
	MATCH_NO_TASK,
	MATCH_AMBIGUOUS,
	NR_MATCHES,
};

/* Each is the parameter's text, or NULL. */
struct join_options {
	const char *capture;
	const char *ns;
	const char *id;
	const char *clock;
};

struct capture_join {
	struct model *model;

	/* Private. */
	char *id_field;
	u32 clock; /* enum nsd_clock; unknown if each trace's own description decides */
	struct scope_list scopes; /* what the parameter `ns` names */
	struct table by_inum; /* inode -> the latest namespace */
};

struct joined {
	enum match match;
	const struct task_state *state; /* NULL unless it is exact or assumed */
};

/* Reads the whole capture. Needs join_deinit() on failure too. */
struct error *join_init(struct capture_join *join, const struct join_options *options);
void join_deinit(struct capture_join *join);

/* Refuses a stream that is from another boot, or whose clock cannot be mapped. */
struct error *join_check_stream(const struct capture_join *join, const bt_stream *stream);
/* For an event message of a stream that has been checked. */
struct joined join_event(const struct capture_join *join, const bt_message *message);

#endif
