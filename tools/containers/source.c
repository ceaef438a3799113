// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/source.h"

#include "base/times.h"
#include "containers/identify.h"

/* The first dump's end waits for its names while they keep coming at least this often. */
#define DUMP_PATIENCE (2 * NSEC_PER_SEC)
#define END_PATIENCE (300 * NSEC_PER_MSEC)
#define REVISIT_PERIOD NSEC_PER_SEC
#define RENAME_PERIOD (5 * NSEC_PER_SEC)
#define RENAME_CHECKS 8

struct containers {
	struct source source;
	struct container_finder finder;
	struct record_queue held; /* the inner records that wait for names */
	u64 held_until; /* 0 once they need not */
	u64 revisited;
	u64 names_checked;
	bool dumped;
	bool stopped;
	bool finished;
};

static bool collect(struct containers *self)
{
	bool any = false;

	while (container_finder_collect(&self->finder, 0))
		any = true;
	return any;
}

/* Nothing is left to drain by now, so this may wait. */
static void finish(struct containers *self)
{
	struct container_finder *finder = &self->finder;
	u64 now = times_now(CLOCK_MONOTONIC), deadline = now + END_PATIENCE;
	u64 unread;

	self->finished = true;
	if (self->stopped) {
		container_finder_revisit(finder);
		container_finder_check_names(finder, SIZE_MAX);
	}
	while (now < deadline &&
	       container_finder_collect(finder, (int)((deadline - now) / NSEC_PER_MSEC)))
		now = times_now(CLOCK_MONOTONIC);
	if (finder->awaited.len)
		record_put_note(
			&finder->found.buf, finder->now,
			"containers that have only an id, because their runtime's files could not be read in time: %zu; see whether its storage hangs",
			finder->awaited.len);
	unread = self->stopped ? container_finder_unread(finder) : 0;
	if (unread)
		record_put_note(
			&finder->found.buf, finder->now,
			"cgroups and PID namespaces that may be containers, but were gone or closed to us when we looked: %llu%s",
			unread, geteuid() ? "; run as root to see other users' containers" : "");
}

/* Whether @rec has to wait for names. Whoever resolves a name does so after the first dump. */
static bool must_wait(struct containers *self, const struct nsd_header *rec)
{
	if (rec->id == NSD_STREAM_END && !self->finished) {
		finish(self);
		return true;
	}
	if (rec->id != NSD_DUMP_END || self->dumped)
		return false;
	self->dumped = true;
	if (self->finder.namer.unanswered)
		self->held_until = times_now(CLOCK_MONOTONIC) + DUMP_PATIENCE;
	return self->held_until;
}

/* The inner source is still drained meanwhile. */
static struct error *wait_for_names(struct containers *self)
{
	u64 now = times_now(CLOCK_MONOTONIC);
	const struct nsd_header *rec;
	struct error *err;

	if (collect(self))
		self->held_until = now + DUMP_PATIENCE;
	if (!self->finder.namer.unanswered || self->stopped || now >= self->held_until)
		self->held_until = 0;
	while (!(err = source_next(self->source.inner, &rec)) && rec)
		buf_add(&self->held.buf, rec, rec->size);
	return err;
}

static void do_chores(struct containers *self)
{
	struct container_finder *finder = &self->finder;

	if (self->source.inner->ended) {
		if (!self->finished)
			finish(self);
		return;
	}
	if (self->source.inner->horizon != UINT64_MAX)
		finder->now = max(finder->now, self->source.inner->horizon);
	collect(self);
	if (finder->now - self->revisited >= REVISIT_PERIOD) {
		self->revisited = finder->now;
		container_finder_revisit(finder);
	}
	if (finder->now - self->names_checked >= RENAME_PERIOD) {
		self->names_checked = finder->now;
		container_finder_check_names(finder, RENAME_CHECKS);
	}
}

/* The next inner record that may be given out, if any. */
static struct error *advance(struct containers *self, const struct nsd_header **rec)
{
	const struct nsd_header *next = record_queue_peek(&self->held);
	struct error *err;

	if (self->held_until)
		return wait_for_names(self);
	if (next) {
		*rec = must_wait(self, next) ? NULL : record_queue_pop(&self->held);
		return NULL;
	}
	err = source_next(self->source.inner, &next);
	if (err)
		return err;
	if (!next)
		do_chores(self);
	else if (must_wait(self, next))
		buf_add(&self->held.buf, next, next->size);
	else
		*rec = next;
	return NULL;
}

static struct error *containers_next(struct source *source, const struct nsd_header **rec)
{
	struct containers *self = container_of(source, struct containers, source);
	struct container_finder *finder = &self->finder;

	while (!record_queue_peek(&finder->found)) {
		struct error *err = advance(self, rec);

		if (!err && (finder->found.buf.failed || self->held.buf.failed))
			err = error_oom();
		if (err)
			return err;
		if (*rec) {
			finder->now = max(finder->now, (*rec)->timestamp);
			if ((*rec)->id != NSD_SAMPLE)
				container_finder_inspect(finder, *rec);
			return NULL;
		}
		if (self->held_until || !record_queue_peek(&self->held))
			break;
	}
	*rec = record_queue_pop(&finder->found);
	source->horizon = finder->now;
	source->ended = !*rec && self->source.inner->ended && !record_queue_peek(&self->held);
	return NULL;
}

static void containers_stop(struct source *source)
{
	container_of(source, struct containers, source)->stopped = true;
}

static void containers_destroy(struct source *source)
{
	struct containers *self = container_of(source, struct containers, source);

	container_finder_deinit(&self->finder);
	buf_deinit(&self->held.buf);
	free(self);
}

struct error *containers_wrap(struct source *inner, namer_starter start, struct source **ret)
{
	static const struct source_ops ops = {
		.next = containers_next,
		.stop = containers_stop,
		.destroy = containers_destroy,
	};
	struct containers *self = source_wrap(inner, &ops, sizeof(*self));

	if (!self)
		return error_oom();
	container_finder_init(&self->finder, start);
	*ret = &self->source;
	return NULL;
}
