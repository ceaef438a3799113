// SPDX-License-Identifier: LGPL-2.1-or-later
/* Building records. */
#include "capture/record.h"

#include <stdarg.h>
#include <string.h>

#define SAME_PLACE(type) (offsetof(struct type, task) == offsetof(struct nsd_fork, task))
_Static_assert(SAME_PLACE(nsd_exec) && SAME_PLACE(nsd_rename) && SAME_PLACE(nsd_exit), "");
_Static_assert(SAME_PLACE(nsd_cgroup_move), "");

const struct nsd_task *record_task(const struct nsd_header *rec)
{
	struct nsd_span span = { 0 };

	if (rec->id == NSD_TASK)
		return record_as(rec, nsd_task);
	if (rec->id == NSD_FORK || rec->id == NSD_EXEC || rec->id == NSD_RENAME ||
	    rec->id == NSD_CGROUP_MOVE || rec->id == NSD_EXIT)
		span = record_as(rec, nsd_fork)->task;
	else if (rec->id == NSD_REFRESH)
		span = record_as(rec, nsd_refresh)->task;
	return span.size ? record_bytes(rec, span) : NULL;
}

static void pad(struct buf *buf)
{
	if (buf->len % NSD_RECORD_ALIGN)
		buf_add_zeros(buf, NSD_RECORD_ALIGN - buf->len % NSD_RECORD_ALIGN);
}

size_t record_begin(struct buf *buf, enum nsd_record_id id)
{
	u16 fixed_size = schema_of(id)->fixed_size;
	size_t at = buf->len;
	void *room = buf_reserve(buf, fixed_size);

	if (room) {
		*(struct nsd_header *)room =
			(struct nsd_header){ .id = (u16)id, .fixed_size = fixed_size };
		buf->len += fixed_size;
	}
	return at;
}

struct nsd_span record_add_bytes(struct buf *buf, size_t at, const void *data, size_t size)
{
	struct nsd_span span = { .offset = size ? (u32)(buf->len - at) : 0, .size = (u32)size };

	buf_add(buf, data, size);
	pad(buf);
	return span;
}

struct nsd_span record_add_text(struct buf *buf, size_t at, const char *text)
{
	return record_add_bytes(buf, at, text, text && *text ? strlen(text) + 1 : 0);
}

const struct nsd_header *record_end(struct buf *buf, size_t at, const void *fixed, u64 timestamp)
{
	struct nsd_header *rec;

	if (buf->failed || buf->len - at > NSD_RECORD_MAX) {
		buf->len = at;
		return NULL;
	}
	rec = (void *)(buf->data + at);
	rec->size = (u32)(buf->len - at);
	rec->timestamp = timestamp;
	if (!fixed)
		memset(rec + 1, 0, rec->fixed_size - sizeof(*rec));
	else
		memcpy(rec + 1, (const char *)fixed + sizeof(*rec), rec->fixed_size - sizeof(*rec));
	return rec;
}

const struct nsd_header *record_put(struct buf *buf, enum nsd_record_id id, const void *fixed,
				    u64 timestamp)
{
	return record_end(buf, record_begin(buf, id), fixed, timestamp);
}

const struct nsd_header *record_put_note(struct buf *buf, u64 timestamp, const char *fmt, ...)
{
	struct nsd_note note = { 0 };
	char *text;
	va_list args;
	size_t at;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0) {
		buf->failed = true;
		return NULL;
	}
	at = record_begin(buf, NSD_NOTE);
	note.text = record_add_text(buf, at, text);
	free(text);
	return record_end(buf, at, &note, timestamp);
}

const struct nsd_header *record_put_cmdline(struct buf *buf, s32 pid, const void *args, size_t size,
					    u64 timestamp)
{
	struct nsd_cmdline rec = { .pid = pid };
	size_t at = record_begin(buf, NSD_CMDLINE);

	rec.args = record_add_bytes(buf, at, args, size);
	return record_end(buf, at, &rec, timestamp);
}

const struct nsd_header *record_put_task(struct buf *buf, const struct nsd_task *task,
					 const struct nsd_level *levels, u64 timestamp)
{
	size_t at = record_begin(buf, NSD_TASK);
	struct nsd_task fixed = *task;

	fixed.levels = record_add_bytes(buf, at, levels, task->nr_levels * sizeof(*levels));
	return record_end(buf, at, &fixed, timestamp);
}

struct nsd_span record_add_task(struct buf *buf, size_t at, const struct nsd_task *task,
				const struct nsd_level *levels, u64 timestamp)
{
	size_t start = buf->len;

	record_put_task(buf, task, levels, timestamp);
	return (struct nsd_span){ .offset = (u32)(start - at), .size = (u32)(buf->len - start) };
}

void record_put_event(struct buf *buf, enum nsd_record_id id, const void *fixed,
		      const struct nsd_task *task, const struct nsd_level *levels, u64 timestamp)
{
	size_t at = record_begin(buf, id);
	struct nsd_span span = record_add_task(buf, at, task, levels, timestamp);
	void *rec = (void *)record_end(buf, at, fixed, timestamp);

	if (rec && id == NSD_REFRESH) {
		((struct nsd_refresh *)rec)->tid = task->tid;
		((struct nsd_refresh *)rec)->task = span;
	} else if (rec) {
		((struct nsd_fork *)rec)->task = span;
	}
}

void *record_put_copy(struct buf *buf, const struct nsd_header *rec, u64 timestamp)
{
	struct nsd_header *copy = (void *)buf_reserve(buf, rec->size);

	if (!copy)
		return NULL;
	memcpy(copy, rec, rec->size);
	copy->timestamp = timestamp;
	buf->len += rec->size;
	return copy;
}

static void erase(struct nsd_header *rec, struct nsd_span *span)
{
	memset((char *)rec + span->offset, 0, span->size);
	*span = (struct nsd_span){ 0 };
}

void record_redact(struct nsd_header *rec)
{
	struct nsd_task *task = (struct nsd_task *)record_task(rec), whole = *task;

	*task = (struct nsd_task){
		.header = whole.header,
		.tid = whole.tid,
		.pid = whole.pid,
		.ppid = whole.ppid,
		.uid = NSD_UID_UNKNOWN,
		.start_time = whole.start_time,
		.pid_start_time = whole.pid_start_time,
		.ppid_start_time = whole.ppid_start_time,
		.pid_ns = whole.pid_ns,
		.flags = whole.flags | NSD_TASK_REDACTED,
		.type = whole.type,
		.nr_levels = whole.nr_levels,
		.levels = whole.levels,
	};
	memcpy(task->name, whole.name, sizeof(task->name));
	if (rec->id == NSD_EXEC) {
		struct nsd_exec *exec = (struct nsd_exec *)rec;

		exec->earlier_peak = 0;
		erase(rec, &exec->filename);
		erase(rec, &exec->hostname);
		erase(rec, &exec->cgroup);
	} else if (rec->id == NSD_CGROUP_MOVE) {
		struct nsd_cgroup_move *move = (struct nsd_cgroup_move *)rec;

		move->target_id = 0;
		erase(rec, &move->cgroup);
	} else if (rec->id == NSD_EXIT) {
		struct nsd_exit *end = (struct nsd_exit *)rec;

		end->exit_code = end->prio = 0;
		end->flags &= NSD_EXIT_GROUP_DEAD;
		end->cpu_time = end->peak_memory = 0;
		erase(rec, &end->hostname);
		erase(rec, &end->cgroup);
	}
}

const struct nsd_header *record_queue_peek(const struct record_queue *queue)
{
	return queue->next < queue->buf.len ? (const void *)(queue->buf.data + queue->next) : NULL;
}

const struct nsd_header *record_queue_pop(struct record_queue *queue)
{
	struct buf *buf = &queue->buf;
	const struct nsd_header *rec;

	/* A queue that never runs dry must not grow for ever. */
	if (queue->next > NSD_RECORD_MAX && queue->next > buf->len / 2) {
		buf->len -= queue->next;
		memmove(buf->data, buf->data + queue->next, buf->len);
		queue->next = 0;
	}
	rec = record_queue_peek(queue);
	if (rec)
		queue->next += rec->size;
	if (queue->next == buf->len) {
		queue->next = 0;
		buf->len = 0;
	}
	return rec;
}
