/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reader that holds every record of the device to all that abi.h and records.h promise. */
#ifndef TESTS_WORKLOADS_DEVICE_STREAM_H
#define TESTS_WORKLOADS_DEVICE_STREAM_H

#include <stddef.h>

#include "device.h"

#define AS(type, record) ((const struct type *)(record))

static inline const void *bytes_of(const void *record, struct nsd_span span)
{
	return (const char *)record + span.offset;
}

static inline void check_zeros(const void *record, size_t from, size_t to)
{
	while (from < to)
		EQUAL(((const char *)record)[from++], 0);
}

static inline void check_comm(const char *name)
{
	check_zeros(name, strnlen(name, NSD_COMM_LEN - 1), NSD_COMM_LEN);
}

/* Spans follow one another, with only zeros between them. Returns where the next one starts. */
static inline uint32_t check_span(const void *record, uint32_t at, struct nsd_span span)
{
	uint32_t end = (at + span.size + 7) & ~7U;

	EQUAL(span.offset, span.size ? at : 0);
	CHECK(end <= AS(nsd_header, record)->size);
	check_zeros(record, at + span.size, end);
	return end;
}

static inline uint32_t check_text(const void *record, uint32_t at, struct nsd_span span)
{
	if (span.size)
		EQUAL(strlen(bytes_of(record, span)), span.size - 1);
	return check_span(record, at, span);
}

/* The last span. A path that a move has made stale leaves zeros in its place. */
static inline uint32_t check_cgroup(const struct nsd_header *record, uint32_t at,
				    struct nsd_span span)
{
	if (span.size)
		return check_text(record, at, span);
	EQUAL(span.offset, 0);
	check_zeros(record, at, record->size);
	return record->size;
}

static inline uint32_t check_task(const struct nsd_task *task)
{
	const struct nsd_level *levels = bytes_of(task, task->levels);

	EQUAL(task->header.id, NSD_TASK);
	CHECK(task->nr_levels >= 1 && task->nr_levels <= NSD_MAX_LEVELS);
	EQUAL(task->levels.size, task->nr_levels * sizeof(*levels));
	for (unsigned int i = 0; i < task->nr_levels; i++) {
		EQUAL(levels[i].level, i);
		CHECK(levels[i].vtid > 0 && levels[i].vpid > 0 && levels[i].vppid >= 0);
		CHECK(levels[i].ns_inum && levels[i].ns_start_time);
		CHECK(levels[i].ns_start_time <= task->start_time);
		EQUAL(levels[i].parent_ns_inum, i ? levels[i - 1].ns_inum : 0);
	}
	CHECK(task->tid == levels->vtid && task->pid == levels->vpid &&
	      task->ppid == levels->vppid);
	EQUAL(task->pid_ns, levels[task->nr_levels - 1].ns_inum);
	CHECK(task->start_time <= task->header.timestamp);
	CHECK(task->pid_start_time <= task->start_time);
	EQUAL(!task->ppid, !task->ppid_start_time);
	CHECK(task->state && strchr("RSDTtXZPI", task->state));
	EQUAL(task->flags & ~NSD_TASK_EXITING, 0);
	check_comm(task->name);
	return check_span(task, sizeof(*task), task->levels);
}

static inline uint32_t check_inner_task(const struct nsd_header *record, struct nsd_span span)
{
	EQUAL(check_task(bytes_of(record, span)), span.size);
	return check_span(record, record->fixed_size, span);
}

/* The task of a fork, exec, rename, move, exit or program record. */
static inline const struct nsd_task *task_of(const struct nsd_header *record)
{
	return bytes_of(record, AS(nsd_fork, record)->task);
}

/* Returns the size that the record's fields account for. */
static inline uint32_t check_fields(const struct nsd_header *record)
{
	const struct nsd_program *program = AS(nsd_program, record);
	const struct nsd_cgroup_move *move = AS(nsd_cgroup_move, record);
	const struct nsd_exec *exec = AS(nsd_exec, record);
	const struct nsd_exit *end = AS(nsd_exit, record);
	uint32_t at = record->fixed_size;

	switch (record->id) {
	case NSD_TASK:
		return check_task(AS(nsd_task, record));
	case NSD_FORK:
		check_comm(AS(nsd_fork, record)->creator_name);
		EQUAL(AS(nsd_fork, record)->flags, 0);
		return check_inner_task(record, AS(nsd_fork, record)->task);
	case NSD_EXEC:
		EQUAL(exec->flags, 0);
		at = check_text(record, check_inner_task(record, exec->task), exec->filename);
		return check_cgroup(record, check_text(record, at, exec->hostname), exec->cgroup);
	case NSD_RENAME:
		check_comm(AS(nsd_rename, record)->old_name);
		return check_inner_task(record, AS(nsd_rename, record)->task);
	case NSD_CGROUP_MOVE:
		EQUAL(move->flags & ~NSD_MOVE_PROCESS, 0);
		return check_text(record, check_inner_task(record, move->task), move->cgroup);
	case NSD_EXIT:
		EQUAL(end->reserved, 0);
		at = check_text(record, check_inner_task(record, end->task), end->hostname);
		return check_cgroup(record, at, end->cgroup);
	case NSD_REFRESH:
		if (!AS(nsd_refresh, record)->task.size)
			return at;
		return check_inner_task(record, AS(nsd_refresh, record)->task);
	case NSD_MAPPED:
		return check_text(record, at, AS(nsd_mapped, record)->path);
	case NSD_PROGRAM:
		EQUAL(program->reserved, 0);
		at = check_span(record, check_inner_task(record, program->task), program->argv);
		at = check_text(record, check_text(record, at, program->hostname), program->cgroup);
		return check_text(record, at, program->root_path);
	default:
		return at;
	}
}

static inline void check_record(const struct nsd_header *record)
{
	const uint64_t *words = (const uint64_t *)record;

	CHECK(record->size <= NSD_READ_MIN);
	EQUAL(check_fields(record), record->size);
	/* A kernel address starts with 0xffff. So does an NSD_LOST's cpu of -1. */
	for (size_t i = 0; record->id != NSD_LOST && i < record->size / 8; i++)
		CHECK(words[i] >> 48 != 0xffff);
}

struct stream {
	int fd;
	size_t read_size;
	size_t at, end;
	uint64_t timestamp; /* no record may be stamped earlier */
	uint64_t delivered, lost;
	uint32_t tasks;
	int32_t last_tid;
	int32_t awaited_init; /* whose birth has to come next */
	uint64_t data[(64 << 10) / 8];
};

static inline struct stream *stream_new(int fd)
{
	struct stream *stream = calloc(1, sizeof(*stream));

	CHECK(stream != NULL);
	stream->fd = fd;
	stream->read_size = sizeof(stream->data) - NSD_READ_MIN;
	return stream;
}

static inline void stream_close(struct stream *stream)
{
	close(stream->fd);
	free(stream);
}

static inline struct stream *follow(uint32_t buffer_size, uint32_t latency_ms)
{
	int fd = open_device();

	EQUAL(request(fd, FOLLOW, nsd_follow_args, .buffer_size = buffer_size,
		      .latency_ms = latency_ms),
	      0);
	return stream_new(fd);
}

static inline struct stream *hold(struct nsd_hold_args args)
{
	int fd = open_device();

	args.size = sizeof(args);
	EQUAL(ioctl(fd, NSD_IOC_HOLD, &args), 0);
	return stream_new(fd);
}

static inline void check_order(struct stream *stream, const struct nsd_header *record)
{
	CHECK(record->timestamp >= stream->timestamp);
	CHECK(!stream->awaited_init ||
	      (record->id == NSD_FORK && task_of(record)->tid == stream->awaited_init));
	stream->awaited_init = record->id == NSD_PID_NS ? AS(nsd_pid_ns, record)->init_tid : 0;
	switch (record->id) {
	case NSD_DUMP_START:
		stream->tasks = 0;
		stream->last_tid = 0;
		break;
	case NSD_TASK:
		CHECK(AS(nsd_task, record)->tid > stream->last_tid);
		stream->last_tid = AS(nsd_task, record)->tid;
		stream->tasks++;
		break;
	case NSD_DUMP_END:
		EQUAL(AS(nsd_dump_end, record)->nr_tasks, stream->tasks);
		break;
	case NSD_LOST:
		CHECK(AS(nsd_lost, record)->count &&
		      AS(nsd_lost, record)->since <= record->timestamp);
		stream->lost += AS(nsd_lost, record)->count;
		break;
	default:
		stream->delivered++;
		EQUAL(AS(nsd_fork, record)->seq, stream->delivered + stream->lost);
	}
	stream->timestamp = record->timestamp;
}

/* The next record, valid until the next call. NULL at a dump's end, or when a feed is drained. */
static inline const struct nsd_header *next_record(struct stream *stream)
{
	char *data = (char *)stream->data;

	for (;;) {
		const struct nsd_header *record = (const void *)(data + stream->at);
		size_t left = stream->end - stream->at;
		ssize_t got;

		if (left >= sizeof(*record) && left >= record->size) {
			check_record(record);
			check_order(stream, record);
			stream->at += record->size;
			return record;
		}
		CHECK(!left || stream->read_size < NSD_READ_MIN);
		if (stream->at)
			memmove(data, record, left);
		stream->at = 0;
		stream->end = left;
		got = read(stream->fd, data + left, stream->read_size);
		if (got <= 0) {
			CHECK(!left && (!got || errno == EAGAIN));
			return NULL;
		}
		stream->end += got;
	}
}

/* The next record, which must be of this kind. */
static inline const void *expect_record(struct stream *stream, uint16_t id)
{
	const struct nsd_header *record = next_record(stream);

	CHECK(record != NULL);
	EQUAL(record->id, id);
	return record;
}

static inline void drain(struct stream *stream)
{
	while (next_record(stream))
		;
}

/* Takes a whole dump, and returns how many tasks it had. */
static inline uint32_t count_tasks(uint32_t buffer_size, size_t read_size)
{
	struct stream *stream = stream_new(open_device());
	const struct nsd_header *record;
	uint32_t tasks;

	if (read_size)
		stream->read_size = read_size;
	EQUAL(request(stream->fd, DUMP, nsd_dump_args, .buffer_size = buffer_size), 0);
	expect_record(stream, NSD_DUMP_START);
	while ((record = next_record(stream)) && record->id == NSD_TASK)
		;
	CHECK(record && record->id == NSD_DUMP_END);
	tasks = stream->tasks;
	CHECK(!next_record(stream));
	stream_close(stream);
	return tasks;
}

#endif
