// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The stream is made in rounds. A round gets some records of our own asking (a part of a dump, or
 * answers and clocks), and a bound that no later one of those will precede. It then gives them out
 * merged with the events up to that bound. So nothing is sorted, and nothing piles up.
 */
#include <nsstatedump/abi.h>

#include "live/orphans.h"
#include "live/stream_open.h"
#include "live/ticker.h"

/* A healing dump waits this long after the last dump, and this many times as long as that took. */
#define HEAL_PAUSE (250 * NSEC_PER_MSEC)
#define HEAL_REST 4

#define CLOCKS_CHECK NSEC_PER_SEC
#define CLOCKS_REPEAT (60 * NSEC_PER_SEC)
#define CLOCKS_TOLERANCE (100 * NSEC_PER_USEC)

enum phase {
	FOLLOWING,
	STOPPING, /* once a dump in progress is complete */
	DRAINING, /* the round with the last events */
	CLOSING,
	CLOSED,
};

struct follow {
	struct source source;
	const struct live_source *from;
	struct live_session *events; /* NULL once it is drained for good */
	struct live_session *dumps;
	struct record_queue own; /* never filled during a dump, so it precedes the dump's records */
	struct watch watch;
	struct ticker ticker;
	enum phase phase;

	bool in_round;
	bool events_drained; /* in this round */
	u64 bound;

	bool dumping;
	bool unhealed;
	u64 dump_began;
	u64 heal_due;

	struct nsd_clocks clocks; /* as last told */
	u64 clocks_checked;
};

static struct error *start_dump(struct follow *follow, u32 size, enum nsd_dump_reason reason)
{
	follow->dumping = true;
	follow->unhealed = false;
	return follow->from->dump(follow->dumps, size, reason);
}

static bool has_moved(s64 offset, s64 told)
{
	return (u64)llabs(offset - told) > CLOCKS_TOLERANCE;
}

static struct error *check_clocks(struct follow *follow)
{
	struct error *err = follow->from->read_clocks(follow->dumps);
	struct nsd_clocks clocks = follow->dumps->clocks;
	u64 now = clocks.header.timestamp;

	if (err)
		return err;
	follow->clocks_checked = now;
	if (now - follow->clocks.header.timestamp >= CLOCKS_REPEAT ||
	    has_moved(clocks.realtime_offset, follow->clocks.realtime_offset) ||
	    has_moved(clocks.boottime_offset, follow->clocks.boottime_offset) ||
	    has_moved(clocks.local_offset, follow->clocks.local_offset)) {
		follow->clocks = clocks;
		record_put(&follow->own.buf, NSD_CLOCKS, &clocks, now);
	}
	return NULL;
}

/* A round between dumps. */
static struct error *begin_query_round(struct follow *follow, u64 now)
{
	bool last = follow->phase == CLOSING;
	struct error *err =
		watch_ask(&follow->watch, last ? UINT64_MAX : now, follow->dumps, &follow->own.buf);

	if (!err && (last || now - follow->clocks_checked >= CLOCKS_CHECK))
		err = check_clocks(follow);
	if (!err)
		err = follow->from->now(follow->dumps, &follow->bound);
	if (last)
		record_put(&follow->own.buf, NSD_STREAM_END, NULL, follow->bound);
	if (follow->phase != FOLLOWING)
		follow->phase++;
	return !err && follow->own.buf.failed ? error_oom() : err;
}

static struct error *begin_round(struct follow *follow)
{
	struct error *err = NULL;
	u64 now = 0;

	follow->in_round = true;
	follow->events_drained = follow->phase == CLOSING;
	if (!follow->dumping) {
		ticker_clear(&follow->ticker);
		err = follow->from->now(follow->dumps, &now);
		if (err)
			return err;
		if (!follow->unhealed || follow->phase == STOPPING ||
		    (follow->phase == FOLLOWING && now < follow->heal_due))
			return begin_query_round(follow, now);
		err = start_dump(follow, 0, NSD_DUMP_HEAL);
	}
	/* The events wait for the dump's records, which are all read before the events are. */
	follow->bound = 0;
	return err ?: live_fill_dump(follow->dumps);
}

static void notice(struct follow *follow, const struct nsd_header *rec)
{
	u64 time = rec->timestamp;

	watch_add(&follow->watch, rec);
	if (rec->id == NSD_LOST) {
		follow->unhealed = true;
	} else if (rec->id == NSD_DUMP_START) {
		follow->dump_began = time;
	} else if (rec->id == NSD_DUMP_END) {
		follow->dumping = false;
		follow->heal_due = time + max(HEAL_PAUSE, HEAL_REST * (time - follow->dump_began));
	}
}

static struct error *take(struct follow *follow, struct live_session *session,
			  const struct nsd_header **rec)
{
	struct error *err = live_take(session, rec);

	if (!err)
		notice(follow, *rec);
	return err;
}

/* The round's next record, or NULL. */
static struct error *next_in_round(struct follow *follow, const struct nsd_header **rec)
{
	const struct nsd_header *own = record_queue_peek(&follow->own);
	const struct nsd_header *asked = own ? own : live_peek(follow->dumps), *event;
	u64 bound = asked ? asked->timestamp : follow->bound;

	if (!follow->events_drained) {
		struct error *err = live_fill(follow->events);

		if (err)
			return err;
		follow->events_drained = !live_peek(follow->events);
	}
	event = follow->events ? live_peek(follow->events) : NULL;
	if (event && event->timestamp < bound)
		return take(follow, follow->events, rec);
	if (own) {
		*rec = record_queue_pop(&follow->own);
		return NULL;
	}
	if (asked)
		return take(follow, follow->dumps, rec);
	/* The first record past the stop may be the count of a loss before it. */
	if (event && follow->phase == DRAINING) {
		follow->events_drained = true;
		return take(follow, follow->events, rec);
	}
	return NULL;
}

static struct error *follow_next(struct source *source, const struct nsd_header **rec)
{
	struct follow *follow = container_of(source, struct follow, source);

	for (;;) {
		struct error *err = follow->in_round ? NULL : begin_round(follow);

		if (!err)
			err = next_in_round(follow, rec);
		if (err || *rec)
			return err;
		follow->in_round = false;
		if (follow->phase == DRAINING) {
			live_close(&follow->events);
			follow->phase = CLOSING;
		}
		source->ended = follow->phase == CLOSED;
		if (source->ended || (follow->phase == FOLLOWING && follow->bound))
			break;
	}
	source->horizon = follow->bound;
	if (follow->watch.urgent)
		ticker_hurry(&follow->ticker);
	return NULL;
}

static void follow_stop(struct source *source)
{
	struct follow *follow = container_of(source, struct follow, source);

	if (follow->phase == FOLLOWING)
		follow->phase = STOPPING;
	ticker_hurry(&follow->ticker);
}

static void follow_destroy(struct source *source)
{
	struct follow *follow = container_of(source, struct follow, source);

	ticker_deinit(&follow->ticker);
	live_close(&follow->events);
	live_close(&follow->dumps);
	watch_deinit(&follow->watch);
	buf_deinit(&follow->own.buf);
	free(follow);
}

/* Events first: every task is then in the dump, in the events, or in both. */
static struct error *start(struct follow *follow, const struct live_options *options)
{
	const struct live_source *from = follow->from;
	u32 size = options->buffer_size;
	struct error *err = from->open(&follow->events) ?: from->open(&follow->dumps);

	if (!err)
		err = from->follow(follow->events, size);
	if (!err)
		err = ticker_init(&follow->ticker, follow->events->fd, !options->caller_beats);
	if (err)
		return err;
	follow->clocks = follow->dumps->clocks;
	follow->clocks_checked = follow->clocks.header.timestamp;
	/* A dump loses nothing, so it needs no more than its default. */
	return start_dump(follow, min(size, NSD_DUMP_BUFFER_DEFAULT), NSD_DUMP_ASKED);
}

struct error *follow_open(const struct live_source *from, const struct live_options *options,
			  const char *note, struct source **ret)
{
	static const struct source_ops ops = { .next = follow_next,
					       .stop = follow_stop,
					       .destroy = follow_destroy };
	struct follow *follow = calloc(1, sizeof(*follow));
	struct error *err;

	if (!follow)
		return error_oom();
	follow->from = from;
	follow->ticker = TICKER_NONE;
	err = start(follow, options);
	if (!err)
		err = live_put_start(follow->dumps, NSD_STREAM_FOLLOW, note, &follow->own.buf);
	follow->source = (struct source){ .ops = &ops, .fd = follow->ticker.fd };
	return source_give(&follow->source, err, ret);
}
