/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a task ended, and the words and JSON fields that every view has for it. */
#ifndef NSDUMP_MODEL_ENDING_H
#define NSDUMP_MODEL_ENDING_H

#include "base/json.h"
#include "model/task.h"

enum ending_kind {
	ENDING_NONE, /* it has not ended */
	ENDING_UNKNOWN, /* its exit was missed, or its source does not tell how */
	ENDING_EXITED,
	ENDING_KILLED,
};

enum ending_oom {
	ENDING_OOM_NO,
	ENDING_OOM_YES,
	ENDING_OOM_UNKNOWN,
};

struct ending {
	enum ending_kind kind;
	u64 time; /* TIME_MAX if it has not ended */
	bool guessed; /* it ended at `time` or before */
	int status; /* with ENDING_EXITED */
	int signal; /* with ENDING_KILLED */
	bool core_dumped;
	enum ending_oom oom;
	/* Of a process, without its children. 0 if not known, and for any other thread. */
	u64 cpu_time; /* of all its threads */
	u64 peak_memory; /* resident, in bytes, since its last exec */
	u64 peak_memory_bound; /* instead, if the kernel's peak may be from before that exec */
};

/* As a view of the moment @time shows it; TIME_ANY is the end. A leader stands for its process. */
struct ending task_ending(const struct task *task, u64 time);

/* Makes task_ending() say of @task what it says of @known, the same task in another model. */
void task_copy_ending(struct task *task, const struct task *known);

static inline bool ending_failed(const struct ending *ending)
{
	return ending->kind == ENDING_KILLED || ending->status;
}

/*
 * "exit 3", "killed by SIGSEGV, core dumped", "killed by the OOM killer" or just "ended"; nothing
 * for a task that has not. It is ASCII, and has none of the user's text.
 */
void ending_add_text(struct buf *buf, const struct ending *ending);

static inline bool ending_has_usage(const struct ending *ending)
{
	return ending->cpu_time || ending->peak_memory || ending->peak_memory_bound;
}

/* "1.20 s of CPU, 64.5 MiB at peak" or "at most 64.5 MiB": as much of that as is known. */
void ending_add_usage(struct buf *buf, const struct ending *ending);

/* A lifetime or a CPU time: "850 us", "12.3 ms", "1.20 s", "5 min 3 s", "2 h 10 min", "3 d 4 h". */
void ending_add_duration(struct buf *buf, u64 ns);

/* exit_status, signal, core_dumped, oom_killed, and the last three fields; null if not known. */
void ending_add_json(struct json *json, const struct ending *ending);

#endif
