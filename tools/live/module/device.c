// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/module/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#define READ_SIZE ((size_t)60 << 10)

struct device {
	struct live_session session; /* its descriptor is non-blocking */
	struct nsd_info info;
	struct buf scratch;
};

static struct device *device_of(struct live_session *session)
{
	return container_of(session, struct device, session);
}

const struct nsd_info *device_info(struct live_session *session)
{
	return &device_of(session)->info;
}

static struct error *explain_open_failure(void)
{
	int code = errno;

	switch (code) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		if (!access("/sys/module/" NSD_DEVICE_NAME, F_OK))
			return error_new(ENOENT,
					 "the module is loaded, but " NSD_DEVICE_PATH
					 " is missing or stale here; give a container the device "
					 "with --device " NSD_DEVICE_PATH);
		return error_new(ENOENT, "the module is not loaded; load it with "
					 "'modprobe nsstatedump' or 'insmod nsstatedump.ko'");
	case EACCES:
	case EPERM:
		return error_new(EPERM, "no permission to open " NSD_DEVICE_PATH "; run as root, "
					"or with access to that file and CAP_PERFMON in the "
					"initial user namespace");
	case EUSERS:
		return error_new(code,
				 NSD_DEVICE_PATH " has its %d sessions in use; "
						 "stop another reader",
				 NSD_SESSIONS_MAX);
	default:
		return error_errno("cannot open " NSD_DEVICE_PATH);
	}
}

static struct error *check_abi(struct nsd_info *info)
{
	bool old = info->abi_version < NSD_ABI_VERSION;

	if (!old && info->abi_oldest <= NSD_ABI_VERSION)
		return NULL;
	info->version[sizeof(info->version) - 1] = '\0';
	return error_new(EPROTO,
			 "ABI mismatch: the loaded module (%s) speaks ABI %u, and these tools "
			 "(" NSDUMP_VERSION ") ABI %u; %s",
			 info->version, info->abi_version, NSD_ABI_VERSION,
			 old ? "run 'rmmod nsstatedump' and load the module of this release" :
			       "install the tools of the module's release");
}

static struct error *device_read_clocks(struct live_session *session)
{
	struct nsd_info *info = &device_of(session)->info;

	*info = (struct nsd_info){ .size = sizeof(*info) };
	if (ioctl(session->fd, NSD_IOC_INFO, info)) {
		if (errno != ENOTTY)
			return error_errno("cannot ask " NSD_DEVICE_PATH " about itself");
		return error_new(EPROTO, "ABI mismatch: " NSD_DEVICE_PATH " is not the module's "
					 "device; remove it and load the module again");
	}
	session->clocks = (struct nsd_clocks){
		.header.timestamp = info->monotonic,
		.realtime_offset = (s64)(info->realtime - info->monotonic),
		.boottime_offset = (s64)(info->boottime - info->monotonic),
		.local_offset = (s64)(info->local - info->monotonic),
	};
	return NULL;
}

static struct error *device_open(struct live_session **ret)
{
	struct device *device = calloc(1, sizeof(*device));
	struct live_session *session;
	struct error *err;

	if (!device)
		return error_oom();
	*ret = session = &device->session;
	session->source = &module_source;
	session->fd = open(NSD_DEVICE_PATH, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (session->fd < 0)
		return explain_open_failure();
	err = device_read_clocks(session) ?: check_abi(&device->info);
	session->ns_inum = device->info.ns_inum;
	session->flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME | NSD_STREAM_HAS_LOCAL;
	if (device->info.flags & NSD_INFO_SCOPED)
		session->flags |= NSD_STREAM_SCOPED;
	return err;
}

static void device_close(struct live_session *session)
{
	close_fd(&session->fd);
	buf_deinit(&device_of(session)->scratch);
	free(device_of(session));
}

static struct error *explain_start_failure(const char *what)
{
	switch (errno) {
	case ENOBUFS:
	case ENOMEM:
		return error_new(errno,
				 "cannot %s: the module has no room for the buffer; "
				 "ask for a smaller one, or stop another reader",
				 what);
	case EOPNOTSUPP:
		return error_new(errno,
				 "cannot %s: this kernel has no tracepoints; "
				 "use one with CONFIG_TRACEPOINTS",
				 what);
	default:
		return error_errno("cannot %s", what);
	}
}

static struct error *device_dump(struct live_session *session, u32 buffer_size,
				 enum nsd_dump_reason reason)
{
	struct nsd_dump_args args = { .size = sizeof(args),
				      .buffer_size = buffer_size,
				      .reason = reason };

	if (ioctl(session->fd, NSD_IOC_DUMP, &args))
		return explain_start_failure("start a statedump");
	return NULL;
}

static struct error *device_follow(struct live_session *session, u32 buffer_size)
{
	struct nsd_follow_args args = { .size = sizeof(args),
					.buffer_size = buffer_size ?: live_event_buffer_size() };

	return ioctl(session->fd, NSD_IOC_FOLLOW, &args) ? explain_start_failure("follow") : NULL;
}

static struct error *device_copy_stacks(struct live_session *session)
{
	struct nsd_stacks_args args = { .size = sizeof(args),
					.buffer_size = live_stacks_buffer_size(),
					.latency_ms = NSD_LATENCY_MS_MAX };

	if (!ioctl(session->fd, NSD_IOC_STACKS, &args))
		return NULL;
	if (errno == EPERM)
		return error_new(EPERM, "copying them needs CAP_SYS_ADMIN; run as root");
	if (errno == ENOTTY)
		return error_new(ENOTTY, "the module is older than this program; load its own");
	if (errno == EOPNOTSUPP)
		return error_new(errno,
				 "this kernel lacks kprobes; use one with CONFIG_KRETPROBES");
	return explain_start_failure("copy them");
}

static struct error *device_read(struct live_session *session)
{
	char *room = buf_reserve(&session->batch.buf, READ_SIZE);
	ssize_t got;

	if (!room)
		return error_oom();
	do
		got = read(session->fd, room, READ_SIZE);
	while (got < 0 && errno == EINTR);
	if (got < 0)
		return errno == EAGAIN ? NULL : error_errno("cannot read " NSD_DEVICE_PATH);
	session->batch.buf.len = (size_t)got;
	return NULL;
}

static bool has_our_layout(const struct nsd_header *rec)
{
	const struct schema *schema = schema_of(rec->id);
	const struct nsd_task *task;

	if (!schema || rec->fixed_size != schema->fixed_size)
		return false;
	task = record_task(rec);
	return task && task->header.fixed_size == sizeof(*task) &&
	       task->levels.size == task->nr_levels * sizeof(struct nsd_level);
}

/* The kernel is trusted. But another release may write shorter records, which the check widens. */
static struct error *device_check(struct live_session *session, const struct nsd_header **rec,
				  size_t size)
{
	struct device *device = device_of(session);
	const char *fault = has_our_layout(*rec) ? NULL : record_check(rec, size, &device->scratch);

	if (!fault)
		return NULL;
	*rec = NULL;
	return error_new(EBADMSG,
			 NSD_DEVICE_PATH " gave a bad record: %s; "
					 "load the module of this release",
			 fault);
}

static struct error *device_query(struct live_session *session, s32 tid, struct buf *out,
				  const struct nsd_header **answer)
{
	u64 room[NSD_READ_MIN / sizeof(u64)];
	struct nsd_query_args args = { .size = sizeof(args),
				       .tid = tid,
				       .buffer_size = sizeof(room),
				       .buffer = (uintptr_t)room };
	const struct nsd_header *rec = (const void *)room;
	int size = ioctl(session->fd, NSD_IOC_QUERY, &args);
	size_t at = out->len;
	struct error *err;

	if (size < 0)
		return error_errno("cannot ask " NSD_DEVICE_PATH " about task %d", tid);
	err = device_check(session, &rec, (size_t)size);
	if (err)
		return err;
	buf_add(out, rec, rec->size);
	if (out->failed)
		return error_oom();
	*answer = (const void *)(out->data + at);
	return NULL;
}

static struct error *device_now(struct live_session *session, u64 *now)
{
	struct nsd_now args = { .size = sizeof(args) };

	if (ioctl(session->fd, NSD_IOC_NOW, &args))
		return error_errno("cannot ask " NSD_DEVICE_PATH " for the time");
	*now = args.monotonic;
	return NULL;
}

static bool device_find_symbol(struct live_session *session, u64 address, struct nsd_symbol *symbol)
{
	struct nsd_symbol_args args = { .size = sizeof(args),
					.address = address,
					.symbol = (uintptr_t)symbol };

	*symbol = (struct nsd_symbol){ 0 };
	return !ioctl(session->fd, NSD_IOC_SYMBOL, &args);
}

const struct live_source module_source = {
	.name = "module",
	.title = NSD_DEVICE_PATH,
	.kind = NSD_SOURCE_MODULE,
	.has_events = true,
	.open = device_open,
	.close = device_close,
	.dump = device_dump,
	.follow = device_follow,
	.read = device_read,
	.check = device_check,
	.query = device_query,
	.now = device_now,
	.find_symbol = device_find_symbol,
	.read_clocks = device_read_clocks,
	.hold = &device_hold_ops,
	.copy_stacks = device_copy_stacks,
};
