// SPDX-License-Identifier: LGPL-2.1-or-later
/* The module's holds. */
#include <errno.h>
#include <sys/ioctl.h>

#include "live/module/device.h"

static struct error *refusal(void)
{
	if (errno == EPERM)
		return error_new(EPERM, "that needs CAP_SYS_ADMIN; run as root");
	if (errno == EINVAL)
		return error_new(EINVAL, "the module is older than this program; load its own");
	if (errno == EOPNOTSUPP || errno == ENOTTY)
		return error_new(errno,
				 "it is switched off in the module, or this kernel lacks kprobes");
	return error_errno(NSD_DEVICE_PATH);
}

static struct error *start_programs(struct live_session *session)
{
	struct nsd_hold_args args = {
		.size = sizeof(args),
		.flags = NSD_HOLD_NO_FILES | NSD_HOLD_NO_ROOTS,
		.buffer_size = live_event_buffer_size(),
	};

	return ioctl(session->fd, NSD_IOC_HOLD, &args) ? refusal() : NULL;
}

static struct error *start_files(struct live_session *session, bool *sees_moves)
{
	struct nsd_hold_args args = {
		.size = sizeof(args),
		.flags = NSD_HOLD_MOVES | NSD_HOLD_NARROW,
		.buffer_size = live_event_buffer_size(),
		.max_holds = NSD_HOLDS_MAX,
	};

	*sees_moves = !ioctl(session->fd, NSD_IOC_HOLD, &args);
	args.flags &= ~NSD_HOLD_MOVES;
	return !*sees_moves && ioctl(session->fd, NSD_IOC_HOLD, &args) ? refusal() : NULL;
}

int device_open_held(int device, u64 id, u32 flags)
{
	struct nsd_held_args args = { .size = sizeof(args), .flags = flags, .id = id };

	return id && device >= 0 ? ioctl(device, NSD_IOC_OPEN, &args) : -1;
}

static void release(struct live_session *session, u64 id, bool forget)
{
	struct nsd_held_args args = { .size = sizeof(args), .id = id };

	args.flags = forget ? NSD_RELEASE_FORGET : 0;
	ioctl(session->fd, NSD_IOC_RELEASE, &args);
}

static void renew(struct live_session *session, u64 id)
{
	struct nsd_held_args args = { .size = sizeof(args), .id = id };

	ioctl(session->fd, NSD_IOC_RENEW, &args);
}

static u64 shortfall(struct live_session *session)
{
	struct nsd_stats stats = { .size = sizeof(stats) };

	ioctl(session->fd, NSD_IOC_STATS, &stats);
	return stats.holds_refused + stats.holds_expired + stats.missed_mappings;
}

const struct hold_ops device_hold_ops = {
	.start_programs = start_programs,
	.start_files = start_files,
	.release = release,
	.renew = renew,
	.shortfall = shortfall,
};
