/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What who and log say of a task, as text and as JSON. Users' text comes out printable. */
#ifndef NSDUMP_CMD_COMMON_TASK_FACTS_H
#define NSDUMP_CMD_COMMON_TASK_FACTS_H

#include "model/ending.h"
#include "model/scope.h"

/* A walk from a task's parent upward. Set the first three fields, and zero the rest. */
struct ancestry {
	const struct model *model;
	const struct task *task;
	u64 time;
	const struct task *mark; /* private: finds a cycle in a damaged capture */
	size_t steps;
};

/* The next ancestor's leader, or NULL. */
const struct task *ancestry_next(struct ancestry *walk);

/* "4321/57/1" */
void task_add_ids(struct buf *buf, const struct task *task);
/* Its command line, else its program's path, else its name. Cut after @limit bytes, with "...". */
void task_add_command(struct buf *buf, const struct task *task, u64 time, size_t limit);
/*
 * "runc, sh": the names that it had before @state, oldest first, or nothing. The one that it merely
 * inherited from @creator, which may be NULL, is left out.
 */
void task_add_former_names(struct buf *buf, const struct task_state *state,
			   const struct task *creator);
void task_add_former_names_json(struct json *json, const struct task_state *state);

/* "2026-12-29 03:00:00.250" in the local zone, or seconds if the stream has no wall clock. */
void moment_add_text(struct buf *buf, const struct model *model, u64 time);
/* ISO 8601, or null. */
void moment_add_json(struct json *json, const char *key, const struct model *model, u64 time);

/* The members of an object: the task as it was at @time, and @ending. */
void task_add_json(struct json *json, const struct model *model, const struct task *task, u64 time,
		   const struct ending *ending);

#endif
