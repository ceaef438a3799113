// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/procfs.h"

#include <errno.h>

#include "base/host_clock.h"
#include "live/procfs/dump.h"

struct procfs {
	struct live_session session;
	struct proc_dump dump;
	struct buf found;
	u32 dump_id;
	bool begun;
};

static struct procfs *procfs_of(struct live_session *session)
{
	return container_of(session, struct procfs, session);
}

static struct error *procfs_open(struct live_session **ret)
{
	struct procfs *procfs = calloc(1, sizeof(*procfs));
	const struct proc_view *view;
	struct error *err;

	if (!procfs)
		return error_oom();
	err = proc_dump_init(&procfs->dump);
	view = &procfs->dump.view;
	procfs->session = (struct live_session){
		.source = &procfs_source,
		.fd = -1,
		.flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME,
		.ns_inum = view->ns_inum,
		.clocks = { .header.timestamp = host_now(),
			    .realtime_offset = procfs->dump.clocks.realtime_offset,
			    .boottime_offset = procfs->dump.clocks.boottime_offset },
	};
	if (view->foreign || (view->ns_inum && view->ns_inum != INITIAL_PID_NS))
		procfs->session.flags |= NSD_STREAM_SCOPED;
	*ret = &procfs->session;
	return err;
}

static void procfs_close(struct live_session *session)
{
	struct procfs *procfs = procfs_of(session);

	proc_dump_deinit(&procfs->dump);
	buf_deinit(&procfs->found);
	free(procfs);
}

/* The first read finds the processes, so that a caller can first open events of its own. */
static struct error *procfs_dump(struct live_session *session, u32 buffer_size,
				 enum nsd_dump_reason reason)
{
	procfs_of(session)->begun = false;
	return NULL;
}

/* Whoever follows has events to join, and those carry the reader's own ids. */
static struct error *procfs_follow(struct live_session *session, u32 buffer_size)
{
	if (!procfs_of(session)->dump.view.foreign)
		return NULL;
	return error_new(ENOENT,
			 "/proc belongs to another PID namespace; run under: unshare --mount-proc");
}

static struct error *begin_dump(struct procfs *procfs, struct buf *out)
{
	struct nsd_dump_start start = { .dump_id = ++procfs->dump_id };

	procfs->begun = true;
	if (procfs->dump.view.foreign)
		record_put_note(out, host_now(),
				"/proc belongs to another PID namespace, so level 0 is that one; "
				"to see your own, run under: unshare --mount-proc");
	record_put(out, NSD_DUMP_START, &start, host_now());
	return proc_dump_begin(&procfs->dump);
}

static struct error *procfs_read(struct live_session *session)
{
	struct procfs *procfs = procfs_of(session);
	struct nsd_dump_end end = { .dump_id = procfs->dump_id };
	struct buf *out = &session->batch.buf;
	struct error *err;
	bool done = false;

	if (!procfs->begun)
		return begin_dump(procfs, out);
	err = proc_dump_next(&procfs->dump, out, &done);
	if (err || !done)
		return err;
	end.nr_tasks = procfs->dump.nr_tasks;
	record_put(out, NSD_DUMP_END, &end, host_now());
	if (procfs->dump_id == 1)
		proc_dump_put_gaps(&procfs->dump, out);
	return NULL;
}

static struct error *procfs_query(struct live_session *session, s32 tid, struct buf *out,
				  const struct nsd_header **answer)
{
	struct procfs *procfs = procfs_of(session);
	struct nsd_refresh refresh = { .tid = tid };
	const struct nsd_task *task;
	u64 now = host_now();
	struct error *err;
	size_t at;

	procfs->found.len = 0;
	err = proc_dump_one(&procfs->dump, tid, &procfs->found, &task);
	if (err)
		return err;
	at = record_begin(out, NSD_REFRESH);
	if (task)
		refresh.task = record_add_task(out, at, task, record_level(task, 0), now);
	*answer = record_end(out, at, &refresh, now);
	return *answer ? NULL : error_oom();
}

static struct error *procfs_now(struct live_session *session, u64 *now)
{
	*now = host_now();
	return NULL;
}

const struct live_source procfs_source = {
	.name = "procfs",
	.title = "/proc",
	.kind = NSD_SOURCE_PROCFS,
	.dump_lacks = "is slower and has start times only to a clock tick",
	.follow_lacks = "misses short-lived tasks and has start times only to a clock tick",
	.open = procfs_open,
	.close = procfs_close,
	.dump = procfs_dump,
	.follow = procfs_follow,
	.read = procfs_read,
	.query = procfs_query,
	.now = procfs_now,
};
