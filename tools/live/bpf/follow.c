// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session of lifecycle events. */
#include "live/bpf/report.h"
#include "live/bpf/tracer.h"

#define DYING_SLOTS 1024

static const unsigned char object[] = {
#include "live/bpf/follow.bpf.inc"
};

/* By pid: the last process whose end was told. Many of its threads may find that none is alive. */
struct dying {
	struct {
		u64 start_time;
		s32 pid;
	} slots[DYING_SLOTS];
};

static bool is_first_to_tell(struct dying *dying, const struct nsd_task *task)
{
	typeof(dying->slots[0]) *slot = &dying->slots[task->pid % DYING_SLOTS];
	bool first = slot->pid != task->pid || slot->start_time != task->pid_start_time;

	slot->pid = task->pid;
	slot->start_time = task->pid_start_time;
	return first;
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
	struct buf *out = &tracer->session.batch.buf;
	union report_event event = report->event;
	size_t at;

	if (event.header.id == NSD_FORK)
		put_new_namespace(tracer, &report->task);
	at = record_begin(out, event.header.id);
	/* Every event begins with these two. */
	event.fork.seq = ++tracer->seq;
	event.fork.task = report_add_task(out, at, report, tracer->time);
	switch (event.header.id) {
	case NSD_EXEC:
		event.exec.filename = report_add_text(out, at, report, event.exec.filename);
		event.exec.hostname = report_add_text(out, at, report, event.exec.hostname);
		event.exec.cgroup = report_add_path(out, at, report, event.exec.cgroup);
		break;
	case NSD_EXIT:
		event.exit.hostname = report_add_text(out, at, report, event.exit.hostname);
		event.exit.cgroup = report_add_path(out, at, report, event.exit.cgroup);
		if (event.exit.flags & NSD_EXIT_GROUP_DEAD &&
		    !is_first_to_tell(tracer->state, &report->task))
			event.exit.flags &= ~NSD_EXIT_GROUP_DEAD;
		break;
	case NSD_CGROUP_MOVE:
		event.move.cgroup = report_add_text(out, at, report, event.move.cgroup);
		break;
	}
	record_end(out, at, &event, tracer->time);
}

struct error *tracer_follow(struct live_session *session, u32 buffer_size)
{
	/* Births come last, so that no task's is told without the rest of its life. */
	static const char *const programs[] = { "on_exit", "on_move", "on_rename", "on_exec",
						"on_fork" };
	static const struct tracer_kind kind = {
		.name = "follow",
		.object = object,
		.object_size = sizeof(object),
		.nr_drafts = LIFECYCLE_DRAFTS,
		.state_size = sizeof(struct dying),
		.read = tracer_read_events,
		.loss = NSD_LOST_EVENTS,
		.put = put_event,
	};
	struct tracer *tracer = tracer_of(session);
	struct error *err = tracer_load(tracer, &kind, buffer_size ?: live_event_buffer_size());

	for (size_t i = 0; !err && i < ARRAY_SIZE(programs); i++)
		err = tracer_attach(tracer, programs[i]);
	return err;
}
