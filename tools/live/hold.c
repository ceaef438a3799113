// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/hold.h"

#include <fcntl.h>

#include "base/host_clock.h"
#include "base/proc_file.h"

struct hold {
	struct source source;
	struct live_session *session;
	const struct hold_ops *ops;
	u64 started_at, stopped_at;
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

static struct error *start_programs(struct hold *hold)
{
	/* No switch silences a tracepoint. */
	hold->next_look = UINT64_MAX;
	return hold->ops->start_programs(hold->session);
}

static struct error *start_files(struct hold *hold)
{
	struct error *err = hold->ops->start_files(hold->session, &hold->sees_moves);

	hold->next_look = hold_silenced_by() ? UINT64_MAX : 0;
	hold->sees_moves &= !hold->next_look;
	return err;
}

static struct error *create(const struct live_source *from,
			    struct error *(*start)(struct hold *hold), struct hold **ret)
{
	static const struct source_ops ops = { .next = hold_next,
					       .stop = hold_stop,
					       .destroy = hold_destroy };
	struct hold *hold = calloc(1, sizeof(*hold));
	struct error *err;

	if (!hold)
		return error_oom();
	hold->ops = from->hold;
	err = from->open(&hold->session) ?: start(hold);
	if (err) {
		hold_destroy(&hold->source);
		return err;
	}
	hold->source = (struct source){ .ops = &ops, .fd = hold->session->fd };
	hold->started_at = host_now();
	*ret = hold;
	return NULL;
}

struct error *hold_create(const struct live_source *from, struct hold **ret)
{
	return create(from, start_files, ret);
}

struct error *hold_create_for_programs(const struct live_source *from, struct hold **ret)
{
	return create(from, start_programs, ret);
}

struct source *hold_source(struct hold *hold)
{
	return &hold->source;
}

bool hold_sees_moves(const struct hold *hold)
{
	return hold && hold->sees_moves;
}

bool hold_had_started(const struct hold *hold, u64 time)
{
	return hold && hold->started_at <= time;
}

bool hold_has_references(const struct hold *hold)
{
	return hold && !hold->ops->locate;
}

int hold_device(const struct hold *hold)
{
	return hold_has_references(hold) ? hold->session->fd : -1;
}

const char *hold_locate(struct hold *hold, u64 id)
{
	return (id && hold->ops->locate ? hold->ops->locate(hold->session, id) : NULL) ?: "";
}

void hold_release(struct hold *hold, u64 id, bool forget)
{
	if (id && hold->ops->release)
		hold->ops->release(hold->session, id, forget);
}

void hold_renew(struct hold *hold, u64 id)
{
	if (id)
		hold->ops->renew(hold->session, id);
}

u64 hold_shortfall(struct hold *hold)
{
	return hold->ops->shortfall ? hold->ops->shortfall(hold->session) : 0;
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
