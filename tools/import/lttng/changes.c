// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lttng/changes.h"

#include <string.h>

#include <linux/perf_event.h>

/* Well above the kernel's default limit of 127. */
#define CHAIN_MAX 8192

static s32 id_of(const struct bt_field *fields, const char *name)
{
	return (s32)ctf_number(fields, name, 0);
}

static void decode_contexts(const struct ctf_event *event, struct change *change)
{
	const struct bt_field *context = event->context;
	struct event_task *task = &change->task;

	*change = (struct change){ .kind = CHANGE_SEEN,
				   .time = event->time,
				   .task = { .ppid = -1 },
				   .child = { .ppid = -1 } };
	if (!context)
		return;
	task->tid = id_of(context, "tid");
	task->pid = id_of(context, "pid");
	task->ppid = (s32)ctf_number(context, "ppid", -1);
	task->vtid = id_of(context, "vtid");
	task->vpid = id_of(context, "vpid");
	task->vppid = id_of(context, "vppid");
	task->pid_ns = (u32)ctf_number(context, "pid_ns", 0);
	event_task_set_name(task, ctf_text(context, "procname"));
}

static void decode_switch(const struct ctf_event *event, struct change *change)
{
	decode_contexts(event, change);
	change->task.tid = id_of(event->payload, "prev_tid");
	event_task_set_name(&change->task, ctf_text(event->payload, "prev_comm"));
}

static void decode_fork(const struct ctf_event *event, struct change *change)
{
	const struct bt_field *fields = event->payload;
	u64 vtids[NSD_MAX_LEVELS];
	size_t count = ctf_numbers(fields, "vtids", vtids, ARRAY_SIZE(vtids));

	decode_contexts(event, change);
	change->kind = CHANGE_FORK;
	change->task.tid = id_of(fields, "parent_tid");
	change->task.pid = id_of(fields, "parent_pid") ?: change->task.pid;
	change->task.pid_ns = (u32)ctf_number(fields, "parent_ns_inum", change->task.pid_ns);
	event_task_set_name(&change->task, ctf_text(fields, "parent_comm"));
	change->child.tid = id_of(fields, "child_tid");
	change->child.pid = id_of(fields, "child_pid");
	change->child.pid_ns = (u32)ctf_number(fields, "child_ns_inum", 0);
	event_task_set_name(&change->child, ctf_text(fields, "child_comm"));
	change->nr_vtids = count <= NSD_MAX_LEVELS ? (u32)count : 0;
	for (u32 i = 0; i < change->nr_vtids; i++)
		change->vtids[i] = (s32)vtids[i];
}

/* The kernel names a task after the last part of the path that it executes. */
static void decode_exec(const struct ctf_event *event, struct change *change)
{
	const char *slash;

	decode_contexts(event, change);
	change->kind = CHANGE_EXEC;
	change->task.tid = id_of(event->payload, "tid");
	change->old_tid = id_of(event->payload, "old_tid");
	change->filename = ctf_text(event->payload, "filename") ?: "";
	slash = strrchr(change->filename, '/');
	if (!change->task.has_name)
		event_task_set_name(&change->task, slash ? slash + 1 : change->filename);
}

static void decode_exit(const struct ctf_event *event, struct change *change)
{
	decode_contexts(event, change);
	change->kind = CHANGE_EXIT;
	change->task.tid = id_of(event->payload, "tid");
	change->prio = id_of(event->payload, "prio");
	event_task_set_name(&change->task, ctf_text(event->payload, "comm"));
}

/* A scheduler tracepoint names a task, which may be the one that it happened in. */
static void decode_perf_sample(const struct ctf_event *event, struct change *change)
{
	const struct bt_field *fields = event->payload;

	decode_contexts(event, change);
	change->task.tid = id_of(fields, "perf_tid");
	change->task.pid = id_of(fields, "perf_pid");
	if (id_of(fields, "prev_pid") == change->task.tid)
		event_task_set_name(&change->task, ctf_text(fields, "prev_comm"));
	else if (id_of(fields, "pid") == change->task.tid)
		event_task_set_name(&change->task, ctf_text(fields, "comm"));
}

static void decode_perf_comm(const struct ctf_event *event, struct change *change)
{
	decode_contexts(event, change);
	change->task.tid = id_of(event->payload, "tid");
	change->task.pid = id_of(event->payload, "pid");
	event_task_set_name(&change->task, ctf_text(event->payload, "comm"));
}

static void decode_perf_exit(const struct ctf_event *event, struct change *change)
{
	decode_perf_comm(event, change);
	change->kind = CHANGE_EXIT;
}

static void decode_perf_fork(const struct ctf_event *event, struct change *change)
{
	s32 ppid = id_of(event->payload, "ppid");

	decode_perf_comm(event, change);
	/* perf makes one up, without a time, for each task that is there when it starts. */
	if (!event->time) {
		change->task.ppid = ppid == change->task.pid ? -1 : ppid;
		return;
	}
	change->kind = CHANGE_FORK;
	change->child = change->task;
	change->task.tid = id_of(event->payload, "ptid");
	change->task.pid = ppid;
}

change_decoder change_decoder_of(const struct ctf_event *event)
{
	static const struct {
		const char *name;
		change_decoder decode;
	} decoders[] = {
		{ "sched_switch", decode_switch },     { "sched_process_fork", decode_fork },
		{ "sched_process_exec", decode_exec }, { "sched_process_exit", decode_exit },
		{ "perf_comm", decode_perf_comm },     { "perf_fork", decode_perf_fork },
		{ "perf_exit", decode_perf_exit },
	};

	if (ctf_has(event->payload, "perf_ip"))
		return decode_perf_sample;
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++)
		if (!strcmp(event->name, decoders[i].name))
			return decoders[i].decode;
	return decode_contexts;
}

/* Drops perf's context markers, and returns how many addresses are left. */
static size_t strip_markers(u64 *chain, size_t len, u16 *nr_kernel)
{
	bool in_kernel = false;
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		if (chain[i] >= (u64)PERF_CONTEXT_MAX) {
			in_kernel = chain[i] == (u64)PERF_CONTEXT_KERNEL;
			continue;
		}
		if (in_kernel && *nr_kernel == kept)
			++*nr_kernel;
		chain[kept++] = chain[i];
	}
	return kept;
}

void put_perf_sample(struct buf *out, const struct ctf_event *event, u16 number)
{
	const struct bt_field *fields = event->payload;
	struct nsd_sample sample = {
		.tid = (s32)ctf_number(fields, "perf_tid", -1),
		.pid = (s32)ctf_number(fields, "perf_pid", -1),
		.period = (u64)ctf_number(fields, "perf_period", 1),
		.cpu = (u16)ctf_number(fields, "perf_cpu", UINT16_MAX),
		.number = number,
	};
	u64 chain[CHAIN_MAX];
	size_t len = ctf_numbers(fields, "perf_callchain", chain, CHAIN_MAX);
	size_t at = record_begin(out, NSD_SAMPLE);

	len = strip_markers(chain, min(len, (size_t)CHAIN_MAX), &sample.nr_kernel);
	if (!len) {
		chain[len++] = (u64)ctf_number(fields, "perf_ip", 0);
		sample.nr_kernel = (u16)(chain[0] >> 63);
	}
	sample.chain = record_add_bytes(out, at, chain, len * sizeof(*chain));
	record_end(out, at, &sample, event->time);
}
