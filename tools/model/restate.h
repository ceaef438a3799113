/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The model's present as records again, for a stream that begins in the middle of another. */
#ifndef NSDUMP_MODEL_RESTATE_H
#define NSDUMP_MODEL_RESTATE_H

#include "capture/record.h"
#include "model/model.h"

/* Sets the ids, start times, type and levels of a record of @task, and leaves the rest. */
void task_restate_identity(const struct task *task, const struct parentage *parentage,
			   struct nsd_task *rec, struct nsd_level levels[NSD_MAX_LEVELS]);

/*
 * Calls @put with the record of each task that lives, and with its container, its last exec and its
 * command line. They belong in a statedump at @time. *@nr_tasks gets the count of tasks.
 */
struct error *model_restate(const struct model *model, u64 time,
			    void (*put)(void *context, const struct nsd_header *rec), void *context,
			    u32 *nr_tasks);

/* Appends a record that names @container, by what @where has: a cgroup or a namespace, and a time. */
const struct nsd_header *container_restate(struct buf *out, const struct container *container,
					   struct nsd_container where);

#endif
