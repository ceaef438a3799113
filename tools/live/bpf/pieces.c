// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session of the pieces of deep stacks. */
#include <errno.h>
#include <string.h>

#include "live/bpf/tracer.h"

static const unsigned char object[] EBPF_OBJECT = {
#include "live/bpf/pieces.bpf.inc"
};

/* The report's header has the size of the bytes. It has no data if their page is not in memory. */
static void put_piece(struct tracer *tracer, const struct task_report *report)
{
	struct nsd_stack_piece piece = report->event.piece;
	struct buf *out = &tracer->session.batch.buf;
	u32 size = piece.header.size;
	char *room;

	piece.header = (struct nsd_header){ .id = NSD_STACK_PIECE,
					    .fixed_size = sizeof(piece),
					    .size = sizeof(piece) + size,
					    .timestamp = tracer->time };
	piece.seq = ++tracer->seq;
	room = buf_reserve(out, piece.header.size);
	if (!room)
		return;
	room = mempcpy(room, &piece, sizeof(piece));
	if (report->used)
		memcpy(room, report->data, size);
	else
		memset(room, NSD_STACK_FILL, size);
	out->len += piece.header.size;
}

struct error *tracer_copy_stacks(struct live_session *session)
{
	static const struct tracer_kind kind = {
		.name = "pieces",
		.object = object,
		.object_size = sizeof(object),
		.nr_drafts = 1,
		.read = tracer_read_events,
		.loss = NSD_LOST_STACKS,
		.put = put_piece,
	};
	struct tracer *tracer = tracer_of(session);
	struct error *err =
		ebpf_check_user_reads() ?: tracer_load(tracer, &kind, live_stacks_buffer_size());

	if (err)
		return err;
	err = tracer_attach_kprobe(tracer, "on_sample", "perf_output_sample");
	if (!err || err->code != EINVAL)
		return err;
	error_free(err);
	return error_new(ENOTSUP, "BPF copies them only from Linux 5.16 on; load the module");
}
