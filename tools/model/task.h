/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the model knows: tasks, PID namespaces and containers, each with its lifetime. All of it
 * belongs to the model and is read-only to others. Pointers stay valid until model_prune().
 */
#ifndef NSDUMP_MODEL_TASK_H
#define NSDUMP_MODEL_TASK_H

#include <nsstatedump/records.h>

#include "base/util.h"

/* As an end: it has not ended. As a moment: the last that is known. */
#define TIME_MAX UINT64_MAX
/* As a moment: the user named none. Later than any record. */
#define TIME_ANY (TIME_MAX - 1)

/* When the processes of a cgroup or a container ran. */
struct activity {
	u64 began;
	u64 ended; /* the last of those that have */
	int live;
};

struct container {
	char *runtime; /* any of these may be empty */
	char *id;
	char *name;
	char *image; /* NULL if not known */
	/* Neither is 0, and both stay the same if it is forgotten and comes back. */
	u64 identity; /* stands for its runtime and id */
	u64 lineage; /* the same for all runs of a name; `identity` if the name is another's */

	/* Private. */
	u64 seen;
	struct activity activity; /* of its cgroups */
	u32 ns_id; /* of the last namespace that it labelled */
};

struct pidns {
	u32 id; /* the ns_id: unique in a model, from 1, in order of appearance */
	u32 inum; /* 0 if not known */
	u32 level;
	u32 live_processes; /* here and below */
	u64 start_time; /* 0 if not known */
	u64 ended;
	struct pidns *parent;
	struct pidns *older; /* the previous one with this inode */
	struct task *init; /* NULL if it was never seen */
	struct container *label; /* see pidns_container() */
	bool in_use; /* private */
};

/* What can change in a task's life. A task has a list of these, newest first. */
struct task_state {
	struct task *task;
	struct task_state *older;
	u64 since;
	char name[NSD_COMM_LEN];
	char *filename; /* of the last exec that was seen, or NULL */
	char *cmdline; /* arguments joined by spaces, or NULL; kept in the leader's states */
	u64 cgroup_id;
	s64 monotonic_offset;
	u32 uid;
	u32 pid_ns, mnt_ns, net_ns, uts_ns, ipc_ns, user_ns, cgroup_ns, time_ns;
	char state;
};

/* Who a process's parent is. A process has a list of these, newest first. */
struct parentage {
	struct parentage *older;
	u64 since;
	u64 start_time; /* the parent's; TIME_MAX if not known */
	s32 vppid[]; /* at each of the child's levels */
};

/* What the threads of a process share. */
struct process {
	struct parentage *parentage;
	struct cgroup *cgroup; /* private */
	u64 ended;
	u64 last_exec; /* 0 if none was seen */
	u64 cpu_time, peak_memory; /* private: see task_ending() */
	u64 earlier_peak; /* likewise; UINT64_MAX unless its birth or an exec was seen */
	u32 exit_flags; /* likewise */
	s32 exit_code; /* likewise */
	u32 live_threads;
	u32 end_reports; /* the exit event that told of its end, and those after it */
	bool has_exit_code;
	bool dead; /* the kernel said so: `ended` is not merely the end of its known threads */
};

struct task_id {
	s32 vtid;
	s32 vpid;
	struct task *older; /* the previous holder of this vtid in this namespace */
};

struct task {
	u64 start_time; /* with NSD_TASK_NO_START: its fork, else the earliest it can be */
	u64 start_boottime;
	u64 ended; /* of this thread; see task_held_until() */
	u64 seen; /* the time of its last record */
	u64 samples;
	u64 period; /* the sum of their weights */
	struct pidns *ns; /* its own; ns->level + 1 is the number of ids */
	struct task *leader; /* itself, for the main thread */
	struct task *next_thread; /* the leader heads this list */
	struct process *process;
	struct task_state *state;
	struct task *same_as; /* private: see model_settle() */
	s32 exit_code; /* private: see task_ending() */
	u16 flags; /* NSD_TASK_* and TASK_* */
	u8 type; /* enum nsd_task_type */
	struct task_id ids[];
};

#define TASK_UNSEEN 0x100 /* a placeholder, known only from samples: no name, no state */
#define TASK_END_GUESSED 0x200 /* its exit was not seen: it ended at `ended` or before */
#define TASK_INFERRED 0x400 /* a leader known only from its threads: no name, no state */
#define TASK_RETIRED 0x800 /* it did not exit: an exec gave it its leader's id */
#define TASK_HAS_EXIT_CODE 0x1000
/* What a task's source could not tell. */
#define TASK_SOURCE_FLAGS (NSD_TASK_NO_START | NSD_TASK_NO_INNER | NSD_TASK_COARSE_START)

static inline s32 task_tid(const struct task *task)
{
	return task->ids[0].vtid;
}

static inline s32 task_pid(const struct task *task)
{
	return task->ids[0].vpid;
}

/* Until when its tid meant this task: a leader keeps its id while any of its threads lives. */
static inline u64 task_held_until(const struct task *task)
{
	return task == task->leader ? task->process->ended : task->ended;
}

/* Whether a view of the moment @time shows the task. TIME_ANY shows every task. */
static inline bool task_shown_at(const struct task *task, u64 time)
{
	return time == TIME_ANY || (task->start_time <= time && time <= task_held_until(task));
}

static inline bool pidns_shown_at(const struct pidns *ns, u64 time)
{
	return time == TIME_ANY || !ns->parent || (ns->start_time <= time && time <= ns->ended);
}

/* Before the first state that is known, that state. Never NULL. */
const struct task_state *task_state_at(const struct task *task, u64 time);
/* The latest state before @state in which the task had another name, or NULL. */
const struct task_state *task_state_renamed_from(const struct task_state *state);
const struct parentage *task_parentage_at(const struct task *task, u64 time);

/* Its ids in @ns, or NULL if it has none there. */
const struct task_id *task_ids_in(const struct task *task, const struct pidns *ns);

/* The pid of its parent at @level and @time; 0 if the parent has none there. */
s32 task_vppid(const struct task *task, u32 level, u64 time);

/* @ns or its ancestor at @level; NULL if @ns is above that level. */
const struct pidns *pidns_ancestor(const struct pidns *ns, u32 level);

/* The container's name, else its id. */
const char *container_label(const struct container *container);

#endif
