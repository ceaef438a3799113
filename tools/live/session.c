// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include <nsstatedump/abi.h>

#include "base/host_clock.h"
#include "base/proc_file.h"

#define EVENT_BUFFER_PER_CPU (64U << 10)

struct error *live_host_now(struct live_session *session, u64 *now)
{
	*now = host_now();
	return NULL;
}

u32 live_event_buffer_size(void)
{
	u32 size = (u32)min(sysconf(_SC_NPROCESSORS_ONLN), 512L) * EVENT_BUFFER_PER_CPU;

	return max(size, NSD_FOLLOW_BUFFER_DEFAULT);
}

u32 live_stacks_buffer_size(void)
{
	u32 size = (u32)min(sysconf(_SC_NPROCESSORS_ONLN), (long)NSD_BUFFER_MAX >> 20) << 20;

	return max(size, NSD_STACKS_BUFFER_DEFAULT);
}

void live_close(struct live_session **session)
{
	if (!*session)
		return;
	buf_deinit(&(*session)->batch.buf);
	(*session)->source->close(*session);
	*session = NULL;
}

struct error *live_fill(struct live_session *session)
{
	if (live_peek(session))
		return NULL;
	session->batch.next = 0;
	session->batch.buf.len = 0;
	return session->source->read(session) ?: session->batch.buf.failed ? error_oom() : NULL;
}

struct error *live_take(struct live_session *session, const struct nsd_header **rec)
{
	size_t left = session->batch.buf.len - session->batch.next;

	*rec = live_peek(session);
	session->batch.next += (*rec)->size;
	return session->source->check ? session->source->check(session, rec, left) : NULL;
}

struct error *live_put_start(const struct live_session *session, u32 flags, const char *note,
			     struct buf *out)
{
	struct nsd_stream_start start = {
		.realtime_offset = session->clocks.realtime_offset,
		.boottime_offset = session->clocks.boottime_offset,
		.local_offset = session->clocks.local_offset,
		.source = session->source->kind,
		.flags = flags | session->flags | (geteuid() ? 0 : NSD_STREAM_BY_ROOT),
		.ns_inum = session->ns_inum,
	};
	CLEANUP(buf_deinit) struct buf boot_id = { 0 };
	size_t at = record_begin(out, NSD_STREAM_START);
	struct utsname names;

	if (!proc_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot_id)) {
		boot_id.data[strcspn(boot_id.data, "\n")] = '\0';
		start.boot_id = record_add_text(out, at, boot_id.data);
	}
	if (!uname(&names)) {
		start.arch = record_add_text(out, at, names.machine);
		start.kernel_release = record_add_text(out, at, names.release);
		start.hostname = record_add_text(out, at, names.nodename);
	}
	start.producer = record_add_text(out, at, "nsstatedump " NSDUMP_VERSION);
	record_end(out, at, &start, session->clocks.header.timestamp);
	if (*note)
		record_put_note(out, session->clocks.header.timestamp, "%s", note);
	return out->failed ? error_oom() : NULL;
}
