// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Namespaces, processes and threads in a Perfetto trace. Every task has a track of its own, which
 * is how the importer learns that an id was reused.
 */
#include <string.h>

#include "export/facts.h"
#include "export/perfetto.h"

/* clang-format off */
enum {
	TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5,
	TRACK_MERGING = 15, MERGE_NEVER = 2,
	PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_START = 7, PROCESS_LABEL = 8,
	THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5,
	EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23,
	SLICE_BEGIN = 1, SLICE_END = 2,
	ANNOTATION_NUMBER = 4, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10,
	TREE_PROCESS = 1, TREE_THREAD = 2,
	TREE_PID = 1, TREE_PPID = 2, TREE_CMDLINE = 3, TREE_UID = 5, TREE_NSPID = 6,
	TREE_IS_KTHREAD = 8,
	TREE_TID = 1, TREE_THREAD_NAME = 2, TREE_TGID = 3, TREE_NSTID = 4,
};
/* clang-format on */

/* The upper half of a track's uuid. */
enum track_kind {
	NAMESPACE_TRACK = 1,
	PROCESS_TRACK,
	THREAD_TRACK
};

/* A packet and its one message, which end together. */
struct open_packet {
	size_t packet, message;
};

static struct open_packet begin(struct perfetto *trace, u64 time, u32 field)
{
	struct open_packet open = { .packet = perfetto_begin_packet(trace, time) };

	open.message = pb_begin(trace->buf, field);
	return open;
}

static void end(struct perfetto *trace, struct open_packet open)
{
	pb_end(trace->buf, open.message);
	pb_end(trace->buf, open.packet);
}

static struct open_packet begin_event(struct perfetto *trace, u64 time, u32 type, s64 track)
{
	struct open_packet open = begin(trace, time, PACKET_TRACK_EVENT);

	pb_int(trace->buf, EVENT_TYPE, type);
	pb_int(trace->buf, EVENT_TRACK, track);
	return open;
}

static void annotate(void *buf, const char *key, const char *text, s64 number)
{
	size_t annotation = pb_begin(buf, EVENT_ANNOTATION);

	pb_text(buf, ANNOTATION_NAME, key);
	if (text)
		pb_text(buf, ANNOTATION_TEXT, text);
	else
		pb_int(buf, ANNOTATION_NUMBER, number);
	pb_end(buf, annotation);
}

static void add_namespace(struct perfetto *trace, const struct pidns *ns, const char *label)
{
	struct lifetime life = lifetimes_of_namespace(&trace->lifetimes, ns);
	s64 uuid = (s64)table_key(NAMESPACE_TRACK, ns->id);
	struct open_packet open = begin(trace, life.from, PACKET_TRACK_DESCRIPTOR);

	pb_int(trace->buf, TRACK_UUID, uuid);
	pb_text(trace->buf, TRACK_NAME, label);
	if (ns->parent)
		pb_int(trace->buf, TRACK_PARENT, (s64)table_key(NAMESPACE_TRACK, ns->parent->id));
	/* Two containers may have one name, and two namespaces one inode. */
	pb_int(trace->buf, TRACK_MERGING, MERGE_NEVER);
	end(trace, open);
	open = begin_event(trace, life.from, SLICE_BEGIN, uuid);
	pb_text(trace->buf, EVENT_NAME, label);
	annotate(trace->buf, "pid_ns", NULL, ns->inum);
	annotate(trace->buf, "ns_id", NULL, ns->id);
	annotate(trace->buf, "level", NULL, ns->level);
	if (!ns->parent)
		facts_visit_gaps(trace->profile, annotate, trace->buf);
	end(trace, open);
	end(trace, begin_event(trace, life.to, SLICE_END, uuid));
}

void perfetto_add_namespaces(struct perfetto *trace)
{
	CLEANUP(buf_deinit) struct buf label = { 0 };
	CLEANUP(table_deinit) struct table inhabited = { 0 };

	vec_for_each(life, &trace->lifetimes.list)
		for (const struct pidns *ns = life->task->ns; ns; ns = ns->parent)
			trace->buf->failed |= !table_put(&inhabited, ns->id, 1);
	vec_for_each(ns, &trace->profile->model->namespaces) {
		if (!table_get(&inhabited, (*ns)->id))
			continue;
		label.len = 0;
		pidns_add_label(&label, trace->profile->model, *ns);
		add_namespace(trace, *ns, buf_str(&label));
	}
	trace->buf->failed |= label.failed;
}

static bool is_process(const struct lifetime *life)
{
	return task_tid(life->task) == task_pid(life->task);
}

static s64 track_of(const struct perfetto *trace, const struct lifetime *life)
{
	return (s64)table_key(is_process(life) ? PROCESS_TRACK : THREAD_TRACK,
			      (u32)(life - trace->lifetimes.list.at));
}

static void add_track(struct perfetto *trace, const struct lifetime *life)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	struct open_packet open = begin(trace, life->from, PACKET_TRACK_DESCRIPTOR);
	const char *name = facts_name(trace->profile, life->state);
	struct buf *buf = trace->buf;
	size_t task;

	pb_int(buf, TRACK_UUID, track_of(trace, life));
	task = pb_begin(buf, is_process(life) ? TRACK_PROCESS : TRACK_THREAD);
	if (is_process(life)) {
		pb_int(buf, PROCESS_PID, task_pid(life->task));
		pb_text(buf, PROCESS_NAME, name);
		if (life->born)
			pb_int(buf, PROCESS_START, perfetto_time(trace, life->from));
		facts_add_path(&path, trace->profile, life->state);
		pb_text(buf, PROCESS_LABEL, buf_str(&path));
	} else {
		pb_int(buf, THREAD_PID, task_pid(life->task));
		pb_int(buf, THREAD_TID, task_tid(life->task));
		pb_text(buf, THREAD_NAME, name);
	}
	pb_end(buf, task);
	end(trace, open);
	buf->failed |= path.failed;
}

static void add_tree_process(struct perfetto *trace, const struct lifetime *life)
{
	const struct parentage *parentage = task_parentage_at(life->task, life->from);
	const char *name = facts_name(trace->profile, life->state);
	const struct task *task = life->task;
	struct buf *buf = trace->buf;
	size_t process = pb_begin(buf, TREE_PROCESS);

	pb_int(buf, TREE_PID, task_pid(task));
	pb_int(buf, TREE_PPID, parentage->vppid[0]);
	pb_text(buf, TREE_CMDLINE, name);
	/* The importer cuts a lone argument at its first space. */
	if (strchr(name, ' '))
		pb_text(buf, TREE_CMDLINE, "");
	if (life->state->uid != NSD_UID_UNKNOWN && !(task->flags & TASK_UNSEEN))
		pb_int(buf, TREE_UID, (s32)life->state->uid);
	for (u32 level = 1; level <= task->ns->level; level++)
		pb_int(buf, TREE_NSPID, task->ids[level].vpid);
	pb_int(buf, TREE_IS_KTHREAD, task->type == NSD_TYPE_KERNEL);
	pb_end(buf, process);
}

/* Once only: older importers take a second entry with another parent for a reused pid. */
static void add_tree_entry(struct perfetto *trace, const struct lifetime *life)
{
	struct open_packet open = begin(trace, life->from, PACKET_PROCESS_TREE);
	const struct task *task = life->task;
	struct buf *buf = trace->buf;
	size_t thread;

	if (is_process(life))
		add_tree_process(trace, life);
	thread = pb_begin(buf, TREE_THREAD);
	pb_int(buf, TREE_TID, task_tid(task));
	pb_text(buf, TREE_THREAD_NAME, facts_name(trace->profile, life->state));
	pb_int(buf, TREE_TGID, task_pid(task));
	for (u32 level = 1; level <= task->ns->level; level++)
		pb_int(buf, TREE_NSTID, task->ids[level].vtid);
	pb_end(buf, thread);
	end(trace, open);
}

/* The idle task is built into Perfetto, and a task without ids has nothing to describe. */
static bool has_track(const struct lifetime *life)
{
	return task_pid(life->task) > 0 && task_tid(life->task) > 0;
}

void perfetto_add_birth(struct perfetto *trace, const struct lifetime *life)
{
	struct open_packet open;

	if (!has_track(life))
		return;
	add_track(trace, life);
	open = begin_event(trace, life->from, SLICE_BEGIN, track_of(trace, life));
	pb_text(trace->buf, EVENT_NAME, facts_name(trace->profile, life->state));
	if (!facts_visit(trace->profile, life->state, annotate, trace->buf))
		trace->buf->failed = true;
	if (life->task->flags & TASK_END_GUESSED)
		annotate(trace->buf, "exit", "unseen", 0);
	end(trace, open);
	add_tree_entry(trace, life);
}

void perfetto_add_end(struct perfetto *trace, const struct lifetime *life)
{
	if (has_track(life))
		end(trace, begin_event(trace, life->to, SLICE_END, track_of(trace, life)));
}
