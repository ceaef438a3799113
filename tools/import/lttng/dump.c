// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/dump.h"

#include <string.h>

#include "base/text.h"
#include "events/names.h"

/* The rest of a task has been lost if this much happens first. */
#define WAITING_MAX 10000

#define KTHREADD_PID 2

/* Only a whole run of levels is of use. */
static void settle_levels(struct trace_dump *dump)
{
	struct nsd_task *task = &dump->task;
	bool whole = task->nr_levels > 0;

	for (u32 i = 1; i < task->nr_levels; i++)
		whole &= dump->levels[i].vtid > 0;
	if (!whole) {
		task->nr_levels = 1;
		task->flags |= NSD_TASK_NO_INNER;
	}
}

void dump_flush(struct trace_dump *dump)
{
	if (!dump->task.tid)
		return;
	settle_levels(dump);
	tasks_dump(dump->tasks, &dump->task, dump->levels, dump->time);
	dump->nr_tasks++;
	dump->task.tid = 0;
	vec_for_each(change, &dump->waiting) {
		tasks_apply(dump->tasks, change);
		free((char *)change->filename);
	}
	dump->waiting.len = 0;
}

void dump_apply(struct trace_dump *dump, const struct change *change)
{
	struct change copy;

	if (dump->waiting.len >= WAITING_MAX)
		dump_flush(dump);
	if (!dump->task.tid) {
		tasks_apply(dump->tasks, change);
		return;
	}
	copy = *change;
	copy.filename = strdup(change->filename ?: "");
	if (!copy.filename || !vec_push(&dump->waiting, copy)) {
		free((char *)copy.filename);
		dump->tasks->out->failed = true;
	}
}

/*
 * Old releases go by the namespace that a task's children would get, where its own id is 0, and
 * give a zombie no ids.
 */
static void take_level(struct trace_dump *dump, const struct bt_field *fields)
{
	s64 level = ctf_number(fields, "ns_level", -1);
	s32 vtid = (s32)ctf_number(fields, "vtid", 0);

	if (level < 0 || level >= NSD_MAX_LEVELS || vtid <= 0)
		return;
	dump->levels[level] = (struct nsd_level){
		.vtid = vtid,
		.vpid = (s32)ctf_number(fields, "vpid", 0),
		.vppid = (s32)ctf_number(fields, "vppid", 0),
		.ns_inum = (u32)ctf_number(fields, "ns_inum", 0),
	};
	dump->task.nr_levels = max(dump->task.nr_levels, (u16)(level + 1));
}

static u8 state_of(s64 status)
{
	switch (status) {
	case LTTNG_WAIT_FORK:
	case LTTNG_WAIT_CPU:
	case LTTNG_RUN:
		return 'R';
	case LTTNG_WAIT:
		return 'S';
	case LTTNG_ZOMBIE:
		return 'Z';
	case LTTNG_DEAD:
		return 'X';
	default:
		return 0;
	}
}

static void begin_task(struct trace_dump *dump, const struct ctf_event *event, s32 tid)
{
	const struct bt_field *fields = event->payload;
	struct nsd_task *task = &dump->task;

	*task = (struct nsd_task){
		.tid = tid,
		.pid = (s32)ctf_number(fields, "pid", tid),
		.ppid = (s32)ctf_number(fields, "ppid", 0),
		.uid = NSD_UID_UNKNOWN,
		.state = state_of(ctf_number(fields, "status", LTTNG_UNNAMED)),
	};
	snprintf(task->name, sizeof(task->name), "%s", ctf_text(fields, "name") ?: "");
	/* LTTng calls every task without memory a kernel thread, the exiting ones too. */
	if (ctf_number(fields, "type", 0) == NSD_TYPE_KERNEL) {
		if (task->pid == KTHREADD_PID || task->ppid == KTHREADD_PID)
			task->type = NSD_TYPE_KERNEL;
		else
			task->flags |= NSD_TASK_EXITING;
	}
	if (task->state == 'Z' || task->state == 'X')
		task->flags |= NSD_TASK_EXITING;
	memset(dump->levels, 0, sizeof(dump->levels));
	dump->time = event->time;
}

void dump_take_state(struct trace_dump *dump, const struct ctf_event *event)
{
	s32 tid = (s32)ctf_number(event->payload, "tid", 0);

	if (tid != dump->task.tid) {
		dump_flush(dump);
		if (tid <= 0)
			return;
		begin_task(dump, event, tid);
	}
	take_level(dump, event->payload);
}

void dump_take_namespace(struct trace_dump *dump, const struct ctf_event *event)
{
	const char *kind = text_skip_prefix(event->name, "lttng_statedump_process_");
	struct nsd_task *task = &dump->task;
	const struct {
		const char *kind;
		u32 *inum;
	} kinds[] = {
		{ "mnt_ns", &task->mnt_ns },	   { "net_ns", &task->net_ns },
		{ "uts_ns", &task->uts_ns },	   { "ipc_ns", &task->ipc_ns },
		{ "user_ns", &task->user_ns },	   { "time_ns", &task->time_ns },
		{ "cgroup_ns", &task->cgroup_ns },
	};

	if (!task->tid || ctf_number(event->payload, "tid", 0) != task->tid)
		return;
	if (!strcmp(kind, "pid_ns"))
		take_level(dump, event->payload);
	if (!strcmp(kind, "user_ns") && !ctf_number(event->payload, "ns_level", -1))
		task->uid = (u32)ctf_number(event->payload, "vuid", NSD_UID_UNKNOWN);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kind, kinds[i].kind) && !*kinds[i].inum)
			*kinds[i].inum = (u32)ctf_number(event->payload, "ns_inum", 0);
}
