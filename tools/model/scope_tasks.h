/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which tasks --pid and --name choose. */
#ifndef NSDUMP_MODEL_SCOPE_TASKS_H
#define NSDUMP_MODEL_SCOPE_TASKS_H

#include "model/model.h"

struct scope;

/* Starts as all zeros, which chooses every task. */
struct task_choice {
	VEC(s32) pids;
	VEC(char *) names;
	struct table descent; /* private: what is known about processes' ancestors */
};

/* Lists with commas. A pid may be written as views print it, 4321/57/1. EINVAL if malformed. */
struct error *task_choice_add_pids(struct task_choice *choice, const char *list);
struct error *task_choice_add_names(struct task_choice *choice, const char *list);
void task_choice_deinit(struct task_choice *choice);

/* Whether `scope->choice` has the task. */
bool scope_chooses(const struct model *model, const struct scope *scope, const struct task *task);

/* Whether the task's process is in the scope's namespace, and has @pid there or at level 0. */
bool scope_has_pid(const struct model *model, const struct scope *scope, const struct task *task,
		   s32 pid);

/*
 * Call it before each model_prune() of a model that is followed. It keeps memory flat, and
 * descendants chosen when their ancestors have been forgotten.
 */
void scope_before_prune(const struct model *model, const struct scope *scope);

#endif
