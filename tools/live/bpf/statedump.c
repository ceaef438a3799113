// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session that dumps, and answers questions. */
#include <errno.h>
#include <sched.h>

#include "base/host_clock.h"
#include "live/bpf/report.h"
#include "live/bpf/tracer.h"

/* As much as the kernel's buffer holds, so that a read gives whole records. */
#define READ_PAGES 8

static const unsigned char object[] EBPF_OBJECT = {
#include "live/bpf/statedump.bpf.inc"
};

struct statedump {
	int iterator; /* while `running` */
	bool running;
	u32 dump_id;
	u32 nr_tasks;
};

static u64 stamp(struct tracer *tracer, u64 time)
{
	tracer->time = max(tracer->time, time);
	return tracer->time;
}

static void end_iteration(struct tracer *tracer)
{
	struct statedump *dump = tracer->state;

	if (dump->running)
		close(dump->iterator);
	dump->running = false;
}

static struct error *count_tasks(struct tracer *tracer)
{
	struct buf *batch = &tracer->session.batch.buf;
	struct statedump *dump = tracer->state;

	for (size_t at = 0; at < batch->len; dump->nr_tasks++) {
		struct nsd_header *rec = (void *)(batch->data + at);

		if (batch->len - at < sizeof(struct nsd_task) || batch->len - at < rec->size) {
			batch->len = 0;
			return error_new(EBADMSG, "the kernel's iterator gave a part of a record");
		}
		rec->timestamp = stamp(tracer, rec->timestamp);
		at += rec->size;
	}
	return NULL;
}

static struct error *read_tasks(struct tracer *tracer)
{
	size_t size = READ_PAGES * (size_t)getpagesize();
	struct buf *batch = &tracer->session.batch.buf;
	struct statedump *dump = tracer->state;
	char *room = buf_reserve(batch, size);
	ssize_t got;

	if (!room || !dump->running)
		return NULL;
	do
		got = read(dump->iterator, room, size);
	while (got < 0 && (errno == EINTR || errno == EAGAIN));
	if (got < 0)
		return error_errno("cannot iterate over tasks");
	batch->len = (size_t)got;
	if (got)
		return count_tasks(tracer);
	end_iteration(tracer);
	record_put(batch, NSD_DUMP_END,
		   &(struct nsd_dump_end){ .dump_id = dump->dump_id, .nr_tasks = dump->nr_tasks },
		   stamp(tracer, host_now()));
	return NULL;
}

static struct error *load_once(struct tracer *tracer)
{
	static const struct tracer_kind kind = {
		.name = "statedump",
		.object = object,
		.object_size = sizeof(object),
		.nr_drafts = 1,
		.state_size = sizeof(struct statedump),
		.read = read_tasks,
		.deinit = end_iteration,
	};

	if (tracer->kind)
		return tracer->nr_links ? NULL :
					  error_new(EBADF, "the BPF programs failed to load");
	/* The ring has one answer at a time, which fits a page. */
	return tracer_load(tracer, &kind, 0) ?: tracer_attach(tracer, "dump_task");
}

struct error *tracer_dump(struct live_session *session, u32 buffer_size,
			  enum nsd_dump_reason reason)
{
	struct tracer *tracer = tracer_of(session);
	struct error *err = load_once(tracer);
	struct statedump *dump = tracer->state;

	if (err)
		return err;
	dump->iterator = libbpf.bpf_iter_create(libbpf.bpf_link__fd(tracer->links[0]));
	if (dump->iterator < 0)
		return error_errno("cannot iterate over tasks");
	dump->running = true;
	dump->nr_tasks = 0;
	session->batch.next = session->batch.buf.len = 0;
	if (!record_put(&session->batch.buf, NSD_DUMP_START,
			&(struct nsd_dump_start){ .dump_id = ++dump->dump_id, .reason = reason },
			stamp(tracer, host_now())))
		return error_oom();
	return NULL;
}

struct error *tracer_query(struct live_session *session, s32 tid, struct buf *out,
			   const struct nsd_header **answer)
{
	struct tracer *tracer = tracer_of(session);
	struct error *err = load_once(tracer);
	struct nsd_refresh refresh = { .tid = tid };
	const struct task_report *report;
	u64 time = stamp(tracer, host_now());
	size_t at;
	int result;

	if (err)
		return err;
	while ((result = tracer_run(tracer, "query_task", (u32)tid)) == QUERY_AGAIN)
		sched_yield();
	if (result < 0 || tracer->globals->lost)
		return error_errno("cannot ask the kernel about task %d", tid);
	at = record_begin(out, NSD_REFRESH);
	report = report_ring_peek(&tracer->ring);
	if (report) {
		refresh.task = report_add_task(out, at, report, time);
		report_ring_pop(&tracer->ring);
	}
	*answer = record_end(out, at, &refresh, time);
	return *answer ? NULL : error_oom();
}
