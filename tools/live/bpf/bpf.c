// SPDX-License-Identifier: LGPL-2.1-or-later
/* The module's records without the module, from BPF programs. */
#include "base/host_clock.h"
#include "live/bpf/tracer.h"

static struct error *tracer_read_clocks(struct live_session *session)
{
	if (tracer_of(session)->kind)
		tracer_calibrate(tracer_of(session));
	clocks_measure(&session->clocks);
	session->clocks.header.timestamp = host_now();
	return NULL;
}

/* This loads no program yet. */
static struct error *tracer_open(struct live_session **ret)
{
	struct tracer *tracer = calloc(1, sizeof(*tracer));

	if (!tracer)
		return error_oom();
	tracer->session = (struct live_session){
		.source = &bpf_source,
		.fd = -1,
		.flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME,
	};
	*ret = &tracer->session;
	return ebpf_check_access()	   ?:
		       ebpf_check_rings()  ?:
		       ebpf_find_library() ?:
					     tracer_read_clocks(*ret);
}

static void tracer_close(struct live_session *session)
{
	tracer_unload(tracer_of(session));
	free(tracer_of(session));
}

static struct error *tracer_read(struct live_session *session)
{
	return tracer_of(session)->kind->read(tracer_of(session));
}

const struct live_source bpf_source = {
	.name = "bpf",
	.title = "BPF",
	.kind = NSD_SOURCE_BPF,
	.has_events = true,
	.dump_lacks = "is slower",
	.follow_lacks = "is slower and cannot hold deleted files",
	.open = tracer_open,
	.close = tracer_close,
	.dump = tracer_dump,
	.follow = tracer_follow,
	.read = tracer_read,
	.query = tracer_query,
	.now = live_host_now,
	.read_clocks = tracer_read_clocks,
	.hold = &tracer_hold_ops,
	.copy_stacks = tracer_copy_stacks,
};
