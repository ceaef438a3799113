/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What who and log say of a task, as text and as JSON. Users' text comes out printable. */
#ifndef NSDUMP_CMD_COMMON_TASK_FACTS_H
#define NSDUMP_CMD_COMMON_TASK_FACTS_H

#include "cmd/common/cell.h"
#include "model/ending.h"
#include "model/moment.h"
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

/* Null for TIME_MAX, and else @time on the monotonic clock of the boot that had begun by @born. */
struct cell cell_monotonic(const struct model *model, u64 born, u64 time);
/* The id of that boot. */
struct cell cell_boot_id(const struct model *model, u64 born);
/* cell_monotonic() for an end. A table has "?" for one in a gap, whose time is only a bound. */
struct cell cell_end(const struct model *model, u64 born, u64 ended, bool in_table);
/* For what @ended in a gap, the last time at which it is known to have lived; else null. */
struct cell cell_end_after(const struct model *model, u64 born, u64 ended);

/* boot_id, start_time, end_time, end_guessed and end_after. */
void task_add_times_json(struct json *json, const struct model *model, const struct task *task,
			 u64 ended, bool guessed);
/* The members of an object: the task as it was at @time, and @ending. */
void task_add_json(struct json *json, const struct model *model, const struct task *task, u64 time,
		   const struct ending *ending);

#endif
