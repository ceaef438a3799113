// SPDX-License-Identifier: GPL-2.0-or-later
/* Each time that a journal has grown, its end is read again, and what is not new is passed over. */
#include "cmd/common/follow_journal.h"

#include <sys/timerfd.h>

#include "journal/seam.h"

struct journal_follower {
	struct source source;
	const struct loaded_journal *journal;
	struct source *reader; /* NULL between two readings */
	u64 base; /* of the stream that is given */
	u64 shift; /* from the reader's times to those */
	u64 last; /* the time of the last record that was given */
	u64 given, met; /* records of that time: in all, and in this reading */
	u64 number, end; /* of the last segment, when this reading began */
	bool is_last_reading;
};

static void note_extent(struct journal_follower *self, const struct catalog *catalog)
{
	const struct journal_segment *last = &catalog->segments.at[catalog->segments.len - 1];

	self->number = last->number;
	self->end = last->end;
	self->is_last_reading =
		!catalog->is_recording || last->boot_time + last->end > self->journal->part.until;
}

static struct error *read_again(struct journal_follower *self)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	const struct catalog *first = &self->journal->catalog;
	const struct journal_segment *began = &first->segments.at[first->segments.len - 1];
	struct error *err = catalog_open(&catalog, first->path);
	struct journal_part part = { .until = TIME_MAX, .tasks_only = true };
	const struct journal_segment *last;

	if (err || !catalog.segments.len)
		return err;
	last = &catalog.segments.at[catalog.segments.len - 1];
	if (catalog.is_recording && last->number == self->number && last->end == self->end)
		return NULL;
	/* The timeline moves when an old boot expires, and the recorder's own boot stays the last. */
	self->shift = began->boot_time - self->base;
	part.since = last->boot_time + self->last - min(self->last, self->shift);
	self->met = 0;
	note_extent(self, &catalog);
	return journal_reader_create(&catalog, part, &self->reader);
}

static bool is_new(struct journal_follower *self, const struct nsd_header *rec)
{
	if (rec->id == NSD_STREAM_END || rec->timestamp < self->last)
		return false;
	if (rec->timestamp > self->last)
		self->given = self->met = 0;
	self->last = rec->timestamp;
	if (++self->met <= self->given)
		return false;
	self->given++;
	return true;
}

static struct error *follower_next(struct source *source, const struct nsd_header **ret)
{
	struct journal_follower *self = container_of(source, struct journal_follower, source);
	const struct nsd_header *rec;
	struct error *err = NULL;
	u64 ticks;

	if (!self->reader && read(source->fd, &ticks, sizeof(ticks)) > 0)
		err = read_again(self);
	while (!err && self->reader && !*ret && !(err = source_read(self->reader, &rec))) {
		/* The record is in a buffer of the reader, which is done with it. */
		if (rec && self->shift)
			record_shift((struct nsd_header *)rec, self->shift);
		if (rec && is_new(self, rec))
			*ret = rec;
		if (!rec) {
			source_cleanup(&self->reader);
			source->ended = self->is_last_reading;
		}
	}
	source->horizon = self->last;
	return err;
}

static void follower_destroy(struct source *source)
{
	struct journal_follower *self = container_of(source, struct journal_follower, source);

	source_destroy(self->reader);
	close_fd(&source->fd);
	free(self);
}

struct error *follow_journal(const struct loaded_journal *journal, struct source **source)
{
	static const struct source_ops ops = { .next = follower_next, .destroy = follower_destroy };
	static const struct itimerspec each_second = { .it_interval.tv_sec = 1,
						       .it_value.tv_sec = 1 };
	struct journal_follower *self = calloc(1, sizeof(*self));

	if (!self)
		return error_oom();
	self->source.ops = &ops;
	self->source.fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	self->journal = journal;
	self->reader = *source;
	self->base = journal_base(&journal->catalog, journal->part);
	note_extent(self, &journal->catalog);
	*source = &self->source;
	if (self->source.fd < 0 || timerfd_settime(self->source.fd, 0, &each_second, NULL))
		return error_errno("cannot wait for the journal to grow");
	return NULL;
}
