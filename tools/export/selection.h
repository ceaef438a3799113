/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of a stream that is selected: all about the tasks in scope up to the window's end, the
 * names and ids of their ancestors, and nothing about any other task.
 */
#ifndef NSDUMP_EXPORT_SELECTION_H
#define NSDUMP_EXPORT_SELECTION_H

#include "base/intern.h"
#include "capture/record.h"
#include "model/scope.h"

/* All of it is private. It starts as all zeros, and needs selection_deinit() on failure too. */
struct selection {
	const struct model *model;
	const struct scope *scope;
	struct table named; /* the tasks that were ever in scope, and their ancestors */
	struct table namespaces; /* of those, by inode and start time */
	struct table cgroups; /* that tasks had while in scope */
	struct table containers; /* that tasks in scope were in: see scope_list_containers() */
	struct table files; /* a file_id -> 1 + the number of its path, as a task in scope saw it */
	struct table same_as; /* a file_id -> the one whose data serves for it */
	struct table frames; /* the ids of those in the samples that were learnt from */
	struct intern paths;
	struct buf copy;
	u32 dumped;
	bool dump_is_late;
};

/* @model has seen the whole stream. */
struct error *selection_init(struct selection *selection, const struct model *model,
			     const struct scope *scope);
void selection_deinit(struct selection *selection);

/* Whether it leaves out tasks, and not only times. */
static inline bool selection_is_narrow(const struct selection *selection)
{
	return scope_is_narrow(selection->scope) || selection->scope->choice;
}

/* Whether any thread of the process is in scope at @time. */
bool selection_has_process(const struct selection *selection, s32 pid, u64 time);

static inline bool selection_has_frame(const struct selection *selection, u64 frame_id)
{
	return table_get(&selection->frames, frame_id);
}

/* The first pass over the stream, which finds the files that tasks in scope used. */
struct error *selection_learn(struct selection *selection, const struct nsd_header *rec);
/* After it, for an output that has files' data: adds the files whose data serves for those. */
struct error *selection_add_stand_ins(struct selection *selection);

/* The second. Leaves *@rec, or makes it NULL, or a reduced copy that lasts until the next call. */
struct error *selection_filter(struct selection *selection, const struct nsd_header **rec);

#endif
