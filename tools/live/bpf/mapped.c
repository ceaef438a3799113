// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session of programs and mapped files. A file's hold is the memory of its place. */
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/table.h"
#include "live/bpf/report.h"
#include "live/bpf/tracer.h"

/* A place is remembered until so many other files have been mapped, or at most twice as many. */
#define PLACES_MAX 2048
/* Of the buffer for events. perf's own records make up for lost mappings. */
#define RING_FRACTION 2

static const unsigned char object[] EBPF_OBJECT = {
#include "live/bpf/mapped.bpf.inc"
};

struct file_places {
	struct table recent, older; /* from a file_id to what locate() gives */
	u32 flags; /* of every NSD_MAPPED */
};

static void forget_places(struct table *table)
{
	table_for_each(slot, table)
		free(slot->pointer);
	table_deinit(table);
}

/* Takes @place over. Without memory it is forgotten, and /proc may still lead to the file. */
static void remember(struct file_places *places, u64 id, char *place)
{
	if (places->recent.len >= PLACES_MAX) {
		forget_places(&places->older);
		places->older = places->recent;
		places->recent = (struct table){ 0 };
	}
	if (!table_put_ptr(&places->recent, id, place))
		free(place);
}

static void renew(struct live_session *session, u64 id)
{
	struct file_places *places = tracer_of(session)->state;
	char *place = table_get_ptr(&places->older, id);

	if (!place)
		return;
	table_remove(&places->older, id);
	remember(places, id, place);
}

static const char *locate(struct live_session *session, u64 id)
{
	const struct file_places *places = tracer_of(session)->state;

	return table_get_ptr(&places->recent, id) ?: table_get_ptr(&places->older, id);
}

/* Gives the file_id, or 0. A new name changes a file's ctime, and so its id. */
static u64 note_place(struct tracer *tracer, const struct task_report *report)
{
	const struct nsd_mapped *file = &report->event.mapped;
	u64 version[] = { file->device, file->inode, file->file_size, (u64)file->ctime };
	u64 id = hash_bytes(version, sizeof(version), 0) ?: 1;
	char path[REPORT_DATA_MAX + 2], *place, *known;
	struct file_places *places = tracer->state;

	renew(&tracer->session, id);
	known = table_get_ptr(&places->recent, id);
	report_spell_path(report, report->place, path);
	/* The renaming of a folder above it changes only its place. */
	place = *path && (!known || strcmp(known, path) != 0) ? strdup(path) : NULL;
	if (!place)
		return known ? id : 0;
	table_remove(&places->recent, id);
	free(known);
	remember(places, id, place);
	return id;
}

static void put_report(struct tracer *tracer, const struct task_report *report)
{
	struct buf *out = &tracer->session.batch.buf;
	const struct file_places *places = tracer->state;
	union report_event event = report->event;
	struct nsd_program *program = &event.program;
	size_t at = record_begin(out, event.header.id);

	if (event.header.id == NSD_MAPPED) {
		event.mapped.seq = ++tracer->seq;
		event.mapped.path = report_add_path(out, at, report, event.mapped.path);
		event.mapped.file_id = note_place(tracer, report);
		event.mapped.flags |= places->flags;
		event.mapped.flags |= event.mapped.file_id ? NSD_HOLD_NEW_FILE : 0;
	} else {
		program->seq = ++tracer->seq;
		program->task = report_add_task(out, at, report, tracer->time);
		program->argv = record_add_bytes(out, at, record_bytes(report, program->argv),
						 program->argv.size);
		program->hostname = report_add_text(out, at, report, program->hostname);
		program->cgroup = report_add_path(out, at, report, program->cgroup);
		program->root_path = report_add_path(out, at, report, program->root_path);
	}
	record_end(out, at, &event, tracer->time);
}

static void deinit_places(struct tracer *tracer)
{
	struct file_places *places = tracer->state;

	forget_places(&places->recent);
	forget_places(&places->older);
}

static struct error *start_programs(struct live_session *session)
{
	static const struct tracer_kind kind = {
		.name = "mapped",
		.object = object,
		.object_size = sizeof(object),
		.nr_drafts = MAPPED_DRAFTS,
		.state_size = sizeof(struct file_places),
		.read = tracer_read_events,
		.loss = NSD_LOST_MAPPINGS,
		.put = put_report,
		.deinit = deinit_places,
	};
	struct tracer *tracer = tracer_of(session);
	struct error *err = tracer_load(tracer, &kind, live_event_buffer_size() / RING_FRACTION);

	if (!err && tracer_run(tracer, "find_root", 0))
		return error_errno("cannot run a BPF program");
	return err ?: tracer_attach(tracer, "on_program");
}

static struct error *start_files(struct live_session *session, bool *sees_moves)
{
	struct tracer *tracer = tracer_of(session);
	struct error *err = start_programs(session);
	struct file_places *places = tracer->state;

	*sees_moves = false;
	if (err)
		return err;
	err = tracer_attach_kprobe(tracer, "on_mapping", "perf_event_mmap");
	if (!err || err->code != EINVAL)
		return err;
	error_free(err);
	/* This one is called after perf has written its record. So none follows, as for a move. */
	places->flags = NSD_HOLD_MOVED;
	return tracer_attach_kprobe(tracer, "on_mapping", "uprobe_mmap");
}

const struct hold_ops tracer_hold_ops = {
	.start_programs = start_programs,
	.start_files = start_files,
	.renew = renew,
	.locate = locate,
};
