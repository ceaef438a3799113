// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/module/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "live/stream_start.h"

#define READ_SIZE ((size_t)64 << 10)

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

struct error *device_read_clocks(struct device *device)
{
	device->info = (struct nsd_info){ .size = sizeof(device->info) };
	if (!ioctl(device->fd, NSD_IOC_INFO, &device->info))
		return NULL;
	if (errno == ENOTTY)
		return error_new(EPROTO, "ABI mismatch: " NSD_DEVICE_PATH " is not the module's "
					 "device; remove it and load the module again");
	return error_errno("cannot ask " NSD_DEVICE_PATH " about itself");
}

struct error *device_open(struct device *device)
{
	struct error *err;

	*device = DEVICE_NONE;
	device->fd = open(NSD_DEVICE_PATH, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	if (device->fd < 0)
		return explain_open_failure();
	err = device_read_clocks(device);
	if (!err)
		err = check_abi(&device->info);
	if (err)
		device_close(device);
	return err;
}

void device_close(struct device *device)
{
	close_fd(&device->fd);
	free(device->data);
	buf_deinit(&device->scratch);
	*device = DEVICE_NONE;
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

struct error *device_start_dump(struct device *device, u32 buffer_size, enum nsd_dump_reason reason)
{
	struct nsd_dump_args args = { .size = sizeof(args),
				      .buffer_size = buffer_size,
				      .reason = reason };

	if (ioctl(device->fd, NSD_IOC_DUMP, &args))
		return explain_start_failure("start a statedump");
	return NULL;
}

struct error *device_start_following(struct device *device, u32 buffer_size)
{
	struct nsd_follow_args args = { .size = sizeof(args), .buffer_size = buffer_size };

	return ioctl(device->fd, NSD_IOC_FOLLOW, &args) ? explain_start_failure("follow") : NULL;
}

struct error *device_fill(struct device *device)
{
	ssize_t got;

	if (device_peek(device))
		return NULL;
	if (!device->data)
		device->data = malloc(READ_SIZE);
	if (!device->data)
		return error_oom();
	do
		got = read(device->fd, device->data, READ_SIZE);
	while (got < 0 && errno == EINTR);
	if (got < 0 && errno != EAGAIN)
		return error_errno("cannot read " NSD_DEVICE_PATH);
	device->next = 0;
	device->len = got < 0 ? 0 : (size_t)got;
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
static struct error *check(struct device *device, const struct nsd_header **rec, size_t size)
{
	const char *fault = has_our_layout(*rec) ? NULL : record_check(rec, size, &device->scratch);

	if (!fault)
		return NULL;
	*rec = NULL;
	return error_new(EBADMSG,
			 NSD_DEVICE_PATH " gave a bad record: %s; "
					 "load the module of this release",
			 fault);
}

struct error *device_take(struct device *device, const struct nsd_header **rec)
{
	size_t left = device->len - device->next;

	*rec = device_peek(device);
	device->next += (*rec)->size;
	return check(device, rec, left);
}

struct error *device_query(struct device *device, s32 tid, struct buf *out,
			   const struct nsd_header **answer)
{
	u64 room[NSD_READ_MIN / sizeof(u64)];
	struct nsd_query_args args = { .size = sizeof(args),
				       .tid = tid,
				       .buffer_size = sizeof(room),
				       .buffer = (uintptr_t)room };
	const struct nsd_header *rec = (const void *)room;
	int size = ioctl(device->fd, NSD_IOC_QUERY, &args);
	size_t at = out->len;
	struct error *err;

	if (size < 0)
		return error_errno("cannot ask " NSD_DEVICE_PATH " about task %d", tid);
	err = check(device, &rec, (size_t)size);
	if (err)
		return err;
	buf_add(out, rec, rec->size);
	if (out->failed)
		return error_oom();
	*answer = (const void *)(out->data + at);
	return NULL;
}

struct error *device_now(const struct device *device, u64 *now)
{
	struct nsd_now args = { .size = sizeof(args) };

	if (ioctl(device->fd, NSD_IOC_NOW, &args))
		return error_errno("cannot ask " NSD_DEVICE_PATH " for the time");
	*now = args.monotonic;
	return NULL;
}

struct nsd_clocks device_clocks(const struct device *device)
{
	const struct nsd_info *info = &device->info;

	return (struct nsd_clocks){
		.realtime_offset = (s64)(info->realtime - info->monotonic),
		.boottime_offset = (s64)(info->boottime - info->monotonic),
		.local_offset = (s64)(info->local - info->monotonic),
	};
}

void device_put_start(const struct device *device, u32 flags, struct buf *out)
{
	struct nsd_clocks clocks = device_clocks(device);
	struct nsd_stream_start start = {
		.realtime_offset = clocks.realtime_offset,
		.boottime_offset = clocks.boottime_offset,
		.local_offset = clocks.local_offset,
		.source = NSD_SOURCE_MODULE,
		.flags = flags | NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME |
			 NSD_STREAM_HAS_LOCAL,
		.ns_inum = device->info.ns_inum,
	};

	if (device->info.flags & NSD_INFO_SCOPED)
		start.flags |= NSD_STREAM_SCOPED;
	stream_start_put(out, start, device->info.monotonic);
}
