// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/module/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "capture/record.h"
#include "live/module/device.h"
#include "base/host_clock.h"
#include "base/proc_file.h"

struct hold {
	struct source source;
	struct live_session *session;
	u64 stopped_at;
	u64 next_look; /* at the kernel's switches; UINT64_MAX once one was found off */
	struct buf note;
	bool sees_moves;
};

/* A note, the first time that a switch is found off. */
static const struct nsd_header *look_at_switches(struct hold *hold, u64 now)
{
	const char *off;

	if (now < hold->next_look)
		return NULL;
	off = hold_silenced_by();
	hold->next_look = off ? UINT64_MAX : now + NSEC_PER_SEC;
	if (!off)
		return NULL;
	hold->sees_moves = false;
	record_put_note(&hold->note, now,
			"short-lived containers may go unnamed, because the kernel's probes were "
			"switched off during the recording; run 'echo 1 >%s'",
			off);
	return hold->note.failed ? NULL : (const void *)hold->note.data;
}

static struct error *hold_next(struct source *source, const struct nsd_header **rec)
{
	struct hold *hold = container_of(source, struct hold, source);
	const struct nsd_header *next = live_peek(hold->session);

	if (!next) {
		u64 now = host_now();
		struct error *err = live_fill(hold->session);

		if (err)
			return err;
		source->horizon = now;
		next = live_peek(hold->session);
		*rec = next ? NULL : look_at_switches(hold, now);
		if (*rec)
			return NULL;
	}
	source->ended = hold->stopped_at &&
			(!next || (next->timestamp > hold->stopped_at && next->id != NSD_LOST));
	return next && !source->ended ? live_take(hold->session, rec) : NULL;
}

static void hold_stop(struct source *source)
{
	struct hold *hold = container_of(source, struct hold, source);

	hold->stopped_at = host_now();
	if (hold->next_look != UINT64_MAX)
		hold->next_look = 0;
}

static void hold_destroy(struct source *source)
{
	struct hold *hold = container_of(source, struct hold, source);

	live_close(&hold->session);
	buf_deinit(&hold->note);
	free(hold);
}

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

static struct error *start_programs(struct hold *hold)
{
	struct nsd_hold_args args = {
		.size = sizeof(args),
		.flags = NSD_HOLD_NO_FILES | NSD_HOLD_NO_ROOTS,
		.buffer_size = live_event_buffer_size(),
	};

	/* No switch silences a tracepoint. */
	hold->next_look = UINT64_MAX;
	return ioctl(hold->session->fd, NSD_IOC_HOLD, &args) ? refusal() : NULL;
}

static struct error *start_files(struct hold *hold)
{
	struct nsd_hold_args args = {
		.size = sizeof(args),
		.flags = NSD_HOLD_MOVES | NSD_HOLD_NARROW,
		.buffer_size = live_event_buffer_size(),
		.max_holds = NSD_HOLDS_MAX,
	};

	hold->sees_moves = !ioctl(hold->session->fd, NSD_IOC_HOLD, &args);
	args.flags &= ~NSD_HOLD_MOVES;
	if (!hold->sees_moves && ioctl(hold->session->fd, NSD_IOC_HOLD, &args))
		return refusal();
	hold->next_look = hold_silenced_by() ? UINT64_MAX : 0;
	hold->sees_moves &= !hold->next_look;
	return NULL;
}

static struct error *create(struct error *(*start)(struct hold *hold), struct hold **ret)
{
	static const struct source_ops ops = { .next = hold_next,
					       .stop = hold_stop,
					       .destroy = hold_destroy };
	struct hold *hold = calloc(1, sizeof(*hold));
	struct error *err;

	if (!hold)
		return error_oom();
	err = module_source.open(&hold->session) ?: start(hold);
	if (err) {
		hold_destroy(&hold->source);
		return err;
	}
	hold->source = (struct source){ .ops = &ops, .fd = hold->session->fd };
	*ret = hold;
	return NULL;
}

struct error *hold_create(struct hold **ret)
{
	return create(start_files, ret);
}

struct error *hold_create_for_programs(struct hold **ret)
{
	return create(start_programs, ret);
}

struct source *hold_source(struct hold *hold)
{
	return &hold->source;
}

bool hold_sees_moves(const struct hold *hold)
{
	return hold && hold->sees_moves;
}

int hold_open(int session, u64 id, u32 flags)
{
	struct nsd_held_args args = { .size = sizeof(args), .flags = flags, .id = id };

	return id && session >= 0 ? ioctl(session, NSD_IOC_OPEN, &args) : -1;
}

void hold_release(struct hold *hold, u64 id, bool forget)
{
	struct nsd_held_args args = { .size = sizeof(args), .id = id };

	args.flags = forget ? NSD_RELEASE_FORGET : 0;
	if (id)
		ioctl(hold->session->fd, NSD_IOC_RELEASE, &args);
}

void hold_renew(struct hold *hold, u64 id)
{
	struct nsd_held_args args = { .size = sizeof(args), .id = id };

	if (id)
		ioctl(hold->session->fd, NSD_IOC_RENEW, &args);
}

u64 hold_shortfall(struct hold *hold)
{
	struct nsd_stats stats = { .size = sizeof(stats) };

	ioctl(hold->session->fd, NSD_IOC_STATS, &stats);
	return stats.holds_refused + stats.holds_expired + stats.missed_mappings;
}

const char *hold_silenced_by(void)
{
	static const char *const switches[] = { "/proc/sys/kernel/ftrace_enabled",
						"/sys/kernel/debug/kprobes/enabled" };
	CLEANUP(buf_deinit) struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (!proc_read(AT_FDCWD, switches[i], &text) && *buf_str(&text) == '0')
			return switches[i];
	return NULL;
}
