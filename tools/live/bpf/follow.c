// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session of lifecycle events. */
#include <string.h>

#include "base/hash.h"
#include "base/table.h"
#include "live/bpf/report.h"
#include "live/bpf/tracer.h"

#define TOLD_SLOTS 1024
/* From the exit of the first thread that finds none alive, to that of the last. */
#define LONGEST_ENDING (60 * NSEC_PER_SEC)

static const unsigned char object[] EBPF_OBJECT = {
#include "live/bpf/follow.bpf.inc"
};

/* What was last told of the ids that fall in one slot. The times are the reports' own. */
struct told {
	struct {
		u64 time, cgroup_id;
		s32 pid, tid; /* the tid is 0 for a whole process */
	} move;
	struct {
		u64 time;
		s32 tid;
		char name[NSD_COMM_LEN];
	} rename;
};

struct follow_state {
	struct told told[TOLD_SLOTS];
	struct table ended; /* from a process with threads to when its end was told */
	size_t prune_at;
};

static struct told *told_of(const struct tracer *tracer, s32 id)
{
	return &((struct follow_state *)tracer->state)->told[id % TOLD_SLOTS];
}

static bool is_long_ended(void *now, struct table_slot *slot)
{
	return slot->value + LONGEST_ENDING < *(u64 *)now;
}

/* Many threads of a process may find that none is alive. */
static bool is_first_to_end(struct tracer *tracer, const struct task_report *report)
{
	u64 process[] = { (u64)report->task.pid, report->task.pid_start_time };
	u64 key = hash_bytes(process, sizeof(process), 0);
	struct follow_state *state = tracer->state;

	if (table_get(&state->ended, key))
		return false;
	if (state->ended.len >= state->prune_at) {
		table_remove_if(&state->ended, is_long_ended, &tracer->time);
		state->prune_at = 2 * state->ended.len + TOLD_SLOTS;
	}
	if (report->nr_threads > 1 && !table_put(&state->ended, key, tracer->time))
		tracer->session.batch.buf.failed = true;
	return true;
}

static void deinit_state(struct tracer *tracer)
{
	table_deinit(&((struct follow_state *)tracer->state)->ended);
}

/*
 * A program looks at its task before it takes a place in the ring, so a move or a rename on another
 * CPU can get in between. The later report must not undo that.
 */
static void catch_up(const struct tracer *tracer, const union report_event *event,
		     struct nsd_task *task)
{
	struct told *process = told_of(tracer, task->pid), *thread = told_of(tracer, task->tid);
	u64 time = event->header.timestamp;

	if (event->header.id == NSD_CGROUP_MOVE) {
		process->move.time = time;
		process->move.cgroup_id = task->cgroup_id;
		process->move.pid = task->pid;
		process->move.tid = event->move.flags & NSD_MOVE_PROCESS ? 0 : task->tid;
	} else if (time < process->move.time && process->move.pid == task->pid &&
		   (!process->move.tid || process->move.tid == task->tid)) {
		task->cgroup_id = process->move.cgroup_id;
	}
	if (event->header.id == NSD_RENAME || event->header.id == NSD_EXEC) {
		thread->rename.time = time;
		thread->rename.tid = task->tid;
		memcpy(thread->rename.name, task->name, NSD_COMM_LEN);
	} else if (time < thread->rename.time && thread->rename.tid == task->tid) {
		memcpy(task->name, thread->rename.name, NSD_COMM_LEN);
	}
}

static void put_new_namespace(struct tracer *tracer, const struct nsd_task *task)
{
	const struct nsd_level *innermost = record_level(task, task->nr_levels - 1);

	if (!innermost->level || innermost->vtid != 1)
		return;
	record_put(&tracer->session.batch.buf, NSD_PID_NS,
		   &(struct nsd_pid_ns){ .seq = ++tracer->seq,
					 .ns_start_time = innermost->ns_start_time,
					 .ns_inum = innermost->ns_inum,
					 .parent_ns_inum = innermost->parent_ns_inum,
					 .level = innermost->level,
					 .init_tid = task->tid },
		   tracer->time);
}

static void put_event(struct tracer *tracer, const struct task_report *report)
{
	static const struct nsd_span unknown;
	struct buf *out = &tracer->session.batch.buf;
	union report_event event = report->event;
	struct nsd_task task = report->task;
	bool has_moved;
	size_t at;

	catch_up(tracer, &event, &task);
	has_moved = task.cgroup_id != report->task.cgroup_id;
	if (event.header.id == NSD_FORK)
		put_new_namespace(tracer, &report->task);
	at = record_begin(out, event.header.id);
	/* Every event begins with these two. */
	event.fork.seq = ++tracer->seq;
	event.fork.task =
		record_add_task(out, at, &task, record_level(&report->task, 0), tracer->time);
	switch (event.header.id) {
	case NSD_EXEC:
		event.exec.filename = report_add_text(out, at, report, event.exec.filename);
		event.exec.hostname = report_add_text(out, at, report, event.exec.hostname);
		event.exec.cgroup =
			report_add_path(out, at, report, has_moved ? unknown : event.exec.cgroup);
		break;
	case NSD_EXIT:
		event.exit.hostname = report_add_text(out, at, report, event.exit.hostname);
		event.exit.cgroup =
			report_add_path(out, at, report, has_moved ? unknown : event.exit.cgroup);
		if (event.exit.flags & NSD_EXIT_GROUP_DEAD && !is_first_to_end(tracer, report))
			event.exit.flags &= ~NSD_EXIT_GROUP_DEAD;
		break;
	case NSD_CGROUP_MOVE:
		event.move.cgroup = report_add_text(out, at, report, event.move.cgroup);
		break;
	}
	record_end(out, at, &event, tracer->time);
}

const struct tracer_kind follow_kind = {
	.name = "follow",
	.object = object,
	.object_size = sizeof(object),
	.nr_drafts = LIFECYCLE_DRAFTS,
	.state_size = sizeof(struct follow_state),
	.read = tracer_read_events,
	.loss = NSD_LOST_EVENTS,
	.put = put_event,
	.deinit = deinit_state,
};

struct error *tracer_follow(struct live_session *session, u32 buffer_size)
{
	/* Births come last, so that no task's is told without the rest of its life. */
	static const char *const programs[] = { "on_exit", "on_move", "on_rename", "on_exec",
						"on_fork" };
	struct tracer *tracer = tracer_of(session);
	struct error *err =
		tracer_load(tracer, &follow_kind, buffer_size ?: live_event_buffer_size());

	for (size_t i = 0; !err && i < ARRAY_SIZE(programs); i++)
		err = tracer_attach(tracer, programs[i]);
	return err;
}
