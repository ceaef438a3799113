// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The stream is made in rounds. A round gets some records of our own asking (a part of a dump, or
 * answers and clocks), and a bound that no later one of those will precede. It then gives them out
 * merged with the events up to that bound. So nothing is sorted, and nothing piles up.
 */
#include "live/stream.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <nsstatedump/abi.h>

#include "live/orphans.h"

/* A healing dump waits this long after the last dump, and this many times as long as that took. */
#define HEAL_PAUSE (250 * NSEC_PER_MSEC)
#define HEAL_REST 4
/* The same for the dumps that stand in for events. */
#define POLL_PAUSE NSEC_PER_SEC
#define POLL_REST 50

#define BEAT (40 * NSEC_PER_MSEC)
#define CLOCKS_CHECK NSEC_PER_SEC
#define CLOCKS_REPEAT (60 * NSEC_PER_SEC)
#define CLOCKS_TOLERANCE (100 * NSEC_PER_USEC)

enum phase {
	FOLLOWING,
	STOPPING, /* once a dump in progress is complete */
	DRAINING, /* the round with the last events */
	CLOSING, /* a last dump if one is due; a single statedump begins here */
	CLOSED,
};

struct live_stream {
	struct source
		source; /* its descriptor is readable at each beat, and when there are events */
	const struct live_source *from;
	struct live_session *events; /* NULL if there are none, or none any more */
	struct live_session *dumps;
	struct record_queue own; /* never filled during a dump, so it precedes the dump's records */
	struct watch watch;
	int timer;
	long period; /* of the timer; with 0 it beats only when told to */
	enum phase phase;

	bool has_events;
	bool in_round;
	bool events_drained; /* in this round */
	u64 bound;

	bool dumping;
	bool needs_dump;
	u64 dump_began;
	u64 dump_due;
	u64 dump_period;

	struct nsd_clocks clocks; /* as last told */
	u64 clocks_checked;
};

static void beat_now(const struct live_stream *stream)
{
	struct itimerspec beat = { .it_value.tv_nsec = 1, .it_interval.tv_nsec = stream->period };

	timerfd_settime(stream->timer, 0, &beat, NULL);
}

static struct error *make_descriptor(struct live_stream *stream, bool steady)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int fd = stream->source.fd = epoll_create1(EPOLL_CLOEXEC);

	stream->period = steady ? BEAT : 0;
	stream->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (fd < 0 || stream->timer < 0 || epoll_ctl(fd, EPOLL_CTL_ADD, stream->timer, &readable) ||
	    (stream->events && epoll_ctl(fd, EPOLL_CTL_ADD, stream->events->fd, &readable)))
		return error_errno("cannot make a timer");
	beat_now(stream);
	return NULL;
}

static struct error *start_dump(struct live_stream *stream, u32 size, enum nsd_dump_reason reason)
{
	stream->dumping = true;
	stream->needs_dump = false;
	return stream->from->dump(stream->dumps, size, reason);
}

static bool has_moved(s64 offset, s64 told)
{
	return (u64)llabs(offset - told) > CLOCKS_TOLERANCE;
}

static struct error *check_clocks(struct live_stream *stream)
{
	struct error *err = stream->from->read_clocks(stream->dumps);
	struct nsd_clocks clocks = stream->dumps->clocks;
	u64 now = clocks.header.timestamp;

	if (err)
		return err;
	stream->clocks_checked = now;
	if (now - stream->clocks.header.timestamp >= CLOCKS_REPEAT ||
	    has_moved(clocks.realtime_offset, stream->clocks.realtime_offset) ||
	    has_moved(clocks.boottime_offset, stream->clocks.boottime_offset) ||
	    has_moved(clocks.local_offset, stream->clocks.local_offset)) {
		stream->clocks = clocks;
		record_put(&stream->own.buf, NSD_CLOCKS, &clocks, now);
	}
	return NULL;
}

/* A round between dumps. */
static struct error *begin_query_round(struct live_stream *stream, u64 now)
{
	bool last = stream->phase == CLOSING;
	struct error *err =
		watch_ask(&stream->watch, last ? UINT64_MAX : now, stream->dumps, &stream->own.buf);

	if (!err && stream->has_events && (last || now - stream->clocks_checked >= CLOCKS_CHECK))
		err = check_clocks(stream);
	if (!err)
		err = stream->from->now(stream->dumps, &stream->bound);
	if (last)
		record_put(&stream->own.buf, NSD_STREAM_END, NULL, stream->bound);
	if (stream->phase != FOLLOWING)
		stream->phase++;
	return !err && stream->own.buf.failed ? error_oom() : err;
}

static struct error *begin_round(struct live_stream *stream)
{
	struct error *err = NULL;
	u64 now = 0;

	stream->in_round = true;
	stream->events_drained = !stream->events;
	if (!stream->dumping) {
		/* Forgets the beats so far, if there were any. A timer reads like an eventfd. */
		if (stream->timer >= 0)
			eventfd_read(stream->timer, &(eventfd_t){ 0 });
		err = stream->from->now(stream->dumps, &now);
		if (err)
			return err;
		if (stream->needs_dump && stream->phase != STOPPING &&
		    (stream->phase != FOLLOWING || now >= stream->dump_due))
			err = start_dump(stream, 0, NSD_DUMP_HEAL);
		else if (stream->dump_period && stream->phase == FOLLOWING &&
			 now - stream->dump_began >= stream->dump_period)
			err = start_dump(stream, 0, NSD_DUMP_ASKED);
		else
			return begin_query_round(stream, now);
	}
	/* The events wait for the dump's records, which are all read before the events are. */
	stream->bound = 0;
	err = err ?: live_fill(stream->dumps);
	if (err || live_peek(stream->dumps))
		return err;
	return error_new(EIO, "%s ended in the middle of a statedump", stream->from->title);
}

static void notice(struct live_stream *stream, const struct nsd_header *rec)
{
	u64 time = rec->timestamp;

	if (stream->has_events)
		watch_add(&stream->watch, rec);
	if (rec->id == NSD_LOST) {
		stream->needs_dump = true;
	} else if (rec->id == NSD_DUMP_START) {
		stream->dump_began = time;
	} else if (rec->id == NSD_DUMP_END) {
		u64 took = time - stream->dump_began;

		stream->dumping = false;
		stream->needs_dump |= !stream->has_events && stream->phase != CLOSING;
		stream->dump_due = time + (stream->has_events ? max(HEAL_PAUSE, HEAL_REST * took) :
								max(POLL_PAUSE, POLL_REST * took));
	}
}

static struct error *take(struct live_stream *stream, struct live_session *session,
			  const struct nsd_header **rec)
{
	struct error *err = live_take(session, rec);

	if (!err)
		notice(stream, *rec);
	return err;
}

/* The round's next record, or NULL. */
static struct error *next_in_round(struct live_stream *stream, const struct nsd_header **rec)
{
	const struct nsd_header *own = record_queue_peek(&stream->own);
	const struct nsd_header *asked = own ? own : live_peek(stream->dumps), *event;
	u64 bound = asked ? asked->timestamp : stream->bound;

	if (!stream->events_drained) {
		struct error *err = live_fill(stream->events);

		if (err)
			return err;
		stream->events_drained = !live_peek(stream->events);
	}
	event = stream->events ? live_peek(stream->events) : NULL;
	if (event && event->timestamp < bound)
		return take(stream, stream->events, rec);
	if (own) {
		*rec = record_queue_pop(&stream->own);
		return NULL;
	}
	if (asked)
		return take(stream, stream->dumps, rec);
	/* The first record past the stop may be the count of a loss before it. */
	if (event && stream->phase == DRAINING) {
		stream->events_drained = true;
		return take(stream, stream->events, rec);
	}
	return NULL;
}

static struct error *stream_next(struct source *source, const struct nsd_header **rec)
{
	struct live_stream *stream = container_of(source, struct live_stream, source);

	for (;;) {
		struct error *err = stream->in_round ? NULL : begin_round(stream);

		if (!err)
			err = next_in_round(stream, rec);
		if (err || *rec)
			return err;
		stream->in_round = false;
		if (stream->phase == DRAINING) {
			live_close(&stream->events);
			stream->phase = CLOSING;
		}
		source->ended = stream->phase == CLOSED;
		if (source->ended || (stream->phase == FOLLOWING && stream->bound))
			break;
	}
	source->horizon = stream->bound;
	if (stream->watch.urgent)
		beat_now(stream);
	return NULL;
}

static void stream_stop(struct source *source)
{
	struct live_stream *stream = container_of(source, struct live_stream, source);

	if (stream->phase == FOLLOWING)
		stream->phase = STOPPING;
	beat_now(stream);
}

static void stream_destroy(struct source *source)
{
	struct live_stream *stream = container_of(source, struct live_stream, source);

	close_fd(&source->fd);
	close_fd(&stream->timer);
	live_close(&stream->events);
	live_close(&stream->dumps);
	watch_deinit(&stream->watch);
	buf_deinit(&stream->own.buf);
	free(stream);
}

/* Events first: every task is then in the dump, in the events, or in both. */
static struct error *start(struct live_stream *stream, const struct live_options *options)
{
	const struct live_source *from = stream->from;
	u32 size = options->buffer_size;
	struct error *err = from->open(&stream->dumps);

	if (!err && stream->has_events) {
		err = from->open(&stream->events) ?: from->follow(stream->events, size);
		err = err ?: make_descriptor(stream, !options->caller_beats);
		/* A dump loses nothing, so it needs no more than its default. */
		size = min(size, NSD_DUMP_BUFFER_DEFAULT);
	} else if (!err && options->follow) {
		err = from->follow(stream->dumps, size) ?: make_descriptor(stream, true);
	}
	err = err ?: start_dump(stream, size, NSD_DUMP_ASKED);
	if (err)
		return err;
	stream->clocks = stream->dumps->clocks;
	stream->clocks_checked = stream->clocks.header.timestamp;
	return NULL;
}

struct error *live_stream_open(const struct live_source *from, const struct live_options *options,
			       const char *note, struct source **ret)
{
	static const struct source_ops ops = { .next = stream_next,
					       .stop = stream_stop,
					       .destroy = stream_destroy };
	struct live_stream *stream = calloc(1, sizeof(*stream));
	struct error *err;

	if (!stream)
		return error_oom();
	stream->from = from;
	stream->dump_period = options->dump_period;
	stream->has_events = options->follow && from->has_events;
	stream->phase = options->follow ? FOLLOWING : CLOSING;
	stream->source = (struct source){ .ops = &ops, .fd = -1 };
	stream->timer = -1;
	err = start(stream, options);
	if (!err)
		err = live_put_start(stream->dumps, stream->has_events ? NSD_STREAM_FOLLOW : 0,
				     note, &stream->own.buf);
	return source_give(&stream->source, err, ret);
}
