// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/procfs.h"

#include <errno.h>

#include "base/host_clock.h"
#include "live/procfs/dump.h"
#include "live/stream_start.h"
#include "live/ticker.h"

/* Repeated dumps are this far apart at least, and rest this many times as long as they work. */
#define REPEAT_PAUSE NSEC_PER_SEC
#define REPEAT_REST 50

struct procfs {
	struct source source;
	struct record_queue queue;
	struct proc_dump dump;
	struct ticker ticker;
	u64 dump_began;
	u64 dump_due;
	u32 dump_id;
	bool dumping;
	bool repeat; /* the dump that is due is not the last */
	bool finished; /* no dump is due */
};

static struct error *begin_dump(struct procfs *procfs)
{
	struct nsd_dump_start start = { .dump_id = ++procfs->dump_id };

	procfs->dumping = true;
	procfs->finished = !procfs->repeat;
	procfs->dump_began = host_now();
	record_put(&procfs->queue.buf, NSD_DUMP_START, &start, procfs->dump_began);
	return proc_dump_begin(&procfs->dump);
}

static void end_dump(struct procfs *procfs)
{
	struct nsd_dump_end end = { .dump_id = procfs->dump_id, .nr_tasks = procfs->dump.nr_tasks };
	struct buf *out = &procfs->queue.buf;
	u64 now = host_now();

	record_put(out, NSD_DUMP_END, &end, now);
	if (procfs->dump_id == 1)
		proc_dump_put_gaps(&procfs->dump, out);
	if (procfs->finished)
		record_put(out, NSD_STREAM_END, NULL, host_now());
	procfs->dumping = false;
	if (procfs->repeat)
		procfs->dump_due =
			now + max(REPEAT_PAUSE, REPEAT_REST * (now - procfs->dump_began));
}

static struct error *produce(struct procfs *procfs)
{
	struct error *err;
	bool done = false;

	if (procfs->dumping) {
		err = proc_dump_next(&procfs->dump, &procfs->queue.buf, &done);
		if (!err && done)
			end_dump(procfs);
		return err;
	}
	procfs->source.ended = procfs->finished;
	procfs->source.horizon = host_now();
	if (!procfs->finished && procfs->source.horizon >= procfs->dump_due)
		return begin_dump(procfs);
	if (procfs->repeat)
		ticker_clear(&procfs->ticker);
	return NULL;
}

static struct error *procfs_next(struct source *source, const struct nsd_header **rec)
{
	struct procfs *procfs = container_of(source, struct procfs, source);
	struct error *err = record_queue_peek(&procfs->queue) ? NULL : produce(procfs);

	if (!err && procfs->queue.buf.failed)
		err = error_oom();
	if (!err)
		*rec = record_queue_pop(&procfs->queue);
	return err;
}

static void procfs_stop(struct source *source)
{
	struct procfs *procfs = container_of(source, struct procfs, source);

	if (procfs->repeat)
		ticker_hurry(&procfs->ticker);
	procfs->repeat = false;
	procfs->dump_due = 0;
}

static void procfs_destroy(struct source *source)
{
	struct procfs *procfs = container_of(source, struct procfs, source);

	proc_dump_deinit(&procfs->dump);
	ticker_deinit(&procfs->ticker);
	buf_deinit(&procfs->queue.buf);
	free(procfs);
}

static const struct source_ops procfs_ops = { .next = procfs_next,
					      .stop = procfs_stop,
					      .destroy = procfs_destroy };

static void put_start(struct procfs *procfs, const char *note)
{
	const struct proc_view *view = &procfs->dump.view;
	struct nsd_stream_start start = {
		.realtime_offset = procfs->dump.clocks.realtime_offset,
		.boottime_offset = procfs->dump.clocks.boottime_offset,
		.source = NSD_SOURCE_PROCFS,
		.flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME,
		.ns_inum = view->ns_inum,
	};
	u64 now = host_now();

	if (view->foreign || (view->ns_inum && view->ns_inum != INITIAL_PID_NS))
		start.flags |= NSD_STREAM_SCOPED;
	stream_start_put(&procfs->queue.buf, start, now);
	if (note)
		record_put_note(&procfs->queue.buf, now, "%s", note);
	if (view->foreign)
		record_put_note(&procfs->queue.buf, now,
				"/proc belongs to another PID namespace, so level 0 is that one; "
				"to see your own, run under: unshare --mount-proc");
}

struct error *procfs_open(bool repeat, const char *note, struct source **ret)
{
	struct procfs *procfs = calloc(1, sizeof(*procfs));
	struct error *err;

	if (!procfs)
		return error_oom();
	procfs->repeat = repeat;
	procfs->ticker = TICKER_NONE;
	err = proc_dump_init(&procfs->dump);
	/* Whoever repeats has events to join, and those carry the reader's own ids. */
	if (!err && repeat && procfs->dump.view.foreign)
		err = error_new(ENOENT, "/proc belongs to another PID namespace; "
					"run under: unshare --mount-proc");
	if (!err && repeat)
		err = ticker_init(&procfs->ticker, -1, true);
	procfs->source = (struct source){ .ops = &procfs_ops, .fd = procfs->ticker.fd };
	if (err) {
		procfs_destroy(&procfs->source);
		return err;
	}
	put_start(procfs, note);
	*ret = &procfs->source;
	return NULL;
}
