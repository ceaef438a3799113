/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace's events each tell a part of a task, and our records tell all of it. This remembers the
 * parts, and appends whole records to `out`. Running out of memory sets out->failed.
 */
#ifndef NSDUMP_IMPORT_LTTNG_TRACKER_H
#define NSDUMP_IMPORT_LTTNG_TRACKER_H

#include "base/table.h"
#include "capture/record.h"

struct trace_tasks {
	struct buf *out;
	struct table by_tid;
	struct table namespaces; /* inode -> (level, its parent's inode) */
	/* Whether a statedump may yet tell where the namespaces are that contexts name. */
	bool dump_expected;

	/* For the notes. */
	u64 without_inner;
	u64 unplaced_namespaces;
	u64 entered_without_inode;
	u64 unknown_exits;
	u64 forks_without_pids;
};

/* The task that an event happened in. What the event does not tell is 0, and `ppid` -1. */
struct event_task {
	s32 tid, pid, ppid, vtid, vpid, vppid;
	u32 pid_ns;
	char name[NSD_COMM_LEN];
	bool has_name;
};

enum change_kind {
	CHANGE_SEEN,
	CHANGE_FORK,
	CHANGE_EXEC,
	CHANGE_EXIT,
};

struct change {
	enum change_kind kind;
	u64 time;
	struct event_task task; /* of a fork, the creator */
	struct event_task child; /* its tid, pid, pid_ns and name */
	s32 vtids[NSD_MAX_LEVELS];
	u32 nr_vtids;
	s32 old_tid;
	s32 prio;
	const char *filename;
};

/* Sets the name, cut to the kernel's length, unless @name is NULL. */
void event_task_set_name(struct event_task *sighting, const char *name);

void tasks_apply(struct trace_tasks *tasks, const struct change *change);
/* A task from a statedump, with task->nr_levels levels. */
void tasks_dump(struct trace_tasks *tasks, const struct nsd_task *task,
		const struct nsd_level *levels, u64 time);
/* A task that was only seen is held back, in case a statedump tells more. This lets them go. */
void tasks_finish(struct trace_tasks *tasks, u64 time);

#endif
