/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reading and building single records. The accessors trust their record: one from outside passes
 * record_check() first, as every record from a capture has.
 */
#ifndef NSDUMP_CAPTURE_RECORD_H
#define NSDUMP_CAPTURE_RECORD_H

#include "base/buf.h"
#include "base/error.h"
#include "capture/schema.h"

/* The struct of a record whose id has been looked at: record_as(rec, nsd_fork)->seq. */
#define record_as(rec, type) ((const struct type *)(const void *)(rec))

/* @rec is the record's header or its struct. */
static inline const void *record_bytes(const void *rec, struct nsd_span span)
{
	return (const char *)rec + span.offset;
}

/* Never NULL. */
static inline const char *record_text(const void *rec, struct nsd_span span)
{
	return span.size ? record_bytes(rec, span) : "";
}

static inline const struct nsd_level *record_level(const struct nsd_task *task, unsigned int level)
{
	const char *levels = record_bytes(task, task->levels);

	return (const void *)(levels + (size_t)level * (task->levels.size / task->nr_levels));
}

/* The task of a task record, lifecycle event or refresh; NULL for any other. */
const struct nsd_task *record_task(const struct nsd_header *rec);

/* Leaves of a record that has a task only its names and ids. */
void record_redact(struct nsd_header *rec);

/*
 * Checks the record in the @size aligned bytes at *@rec. Returns what is wrong with it, or NULL.
 * A record from a release with fewer fields is widened into @scratch, and *@rec then points there;
 * to step to the next record use the size that it had before.
 */
const char *record_check(const struct nsd_header **rec, size_t size, struct buf *scratch);

/*
 * Building. Records are appended to a buffer, which may hold many:
 *
 *	struct nsd_note note = { 0 };
 *	size_t at = record_begin(buf, NSD_NOTE);
 *
 *	note.text = record_add_text(buf, at, "hello");
 *	rec = record_end(buf, at, &note, timestamp);
 *
 * record_end() copies the fixed fields and fills in the header; NULL stands for zeros. Its
 * result is valid until the buffer changes. It is NULL, and the record is gone, without memory or
 * past NSD_RECORD_MAX.
 */
size_t record_begin(struct buf *buf, enum nsd_record_id id);
struct nsd_span record_add_bytes(struct buf *buf, size_t at, const void *data, size_t size);
struct nsd_span record_add_text(struct buf *buf, size_t at, const char *text);
const struct nsd_header *record_end(struct buf *buf, size_t at, const void *fixed, u64 timestamp);

/* A record without spans, in one step. */
const struct nsd_header *record_put(struct buf *buf, enum nsd_record_id id, const void *fixed,
				    u64 timestamp);
const struct nsd_header *record_put_note(struct buf *buf, u64 timestamp, const char *fmt, ...)
	PRINTF(3, 4);

/* @args are as in /proc/PID/cmdline. */
const struct nsd_header *record_put_cmdline(struct buf *buf, s32 pid, const void *args, size_t size,
					    u64 timestamp);

/* A task record from @task and its task->nr_levels level records: alone, or inside another. */
const struct nsd_header *record_put_task(struct buf *buf, const struct nsd_task *task,
					 const struct nsd_level *levels, u64 timestamp);
struct nsd_span record_add_task(struct buf *buf, size_t at, const struct nsd_task *task,
				const struct nsd_level *levels, u64 timestamp);
/* A lifecycle event whose only span is its task, or a refresh about that task, in one step. */
void record_put_event(struct buf *buf, enum nsd_record_id id, const void *fixed,
		      const struct nsd_task *task, const struct nsd_level *levels, u64 timestamp);

/* A copy of @rec with another time, or NULL. */
void *record_put_copy(struct buf *buf, const struct nsd_header *rec, u64 timestamp);

/* Records waiting in a buffer: append to `buf`, pop from the front. All zeros is empty. */
struct record_queue {
	struct buf buf;
	size_t next;
};

/* NULL when it is empty. A popped record is valid until the next append or pop. */
const struct nsd_header *record_queue_peek(const struct record_queue *queue);
const struct nsd_header *record_queue_pop(struct record_queue *queue);

#endif
