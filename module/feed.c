// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/poll.h>
#include <linux/timekeeping.h>

#include "compat.h"
#include "feed.h"

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(container_of(work, struct nsd_feed, wakeup)->readers);
}

void nsd_feed_wake(struct nsd_feed *feed)
{
	if (READ_ONCE(feed->ready))
		return;
	WRITE_ONCE(feed->ready, true);
	/* A wait queue's lock may not be taken under a raw one. */
	irq_work_queue(&feed->wakeup);
}

static void latency_passed(struct timer_list *timer)
{
	struct nsd_feed *feed = container_of(timer, struct nsd_feed, timer);
	unsigned long flags;

	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	if (feed->waiting)
		nsd_feed_wake(feed);
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}

void nsd_feed_init(struct nsd_feed *feed, struct nsd_channel *channel, wait_queue_head_t *readers,
		   enum nsd_loss loss_kind, u32 latency_ms)
{
	*feed = (struct nsd_feed){
		.channel = channel,
		.readers = readers,
		.latency = msecs_to_jiffies(latency_ms),
		.loss_kind = loss_kind,
	};
	channel->has_drafts = true;
	timer_setup(&feed->timer, latency_passed, 0);
	init_irq_work(&feed->wakeup, wake_readers);
}

void nsd_feed_deinit(struct nsd_feed *feed)
{
	timer_delete_sync(&feed->timer);
	irq_work_sync(&feed->wakeup);
}

/* Writes an NSD_LOST, if there is room for it and then for @extra bytes. */
static bool report_loss(struct nsd_feed *feed, u32 extra)
{
	struct nsd_lost *lost = nsd_channel_reserve(feed->channel, sizeof(*lost) + extra);

	if (!lost)
		return false;
	nsd_header_set(&lost->header, NSD_LOST, sizeof(*lost), sizeof(*lost), feed->time);
	lost->count = feed->unreported;
	lost->since = feed->unreported_since;
	lost->kind = feed->loss_kind;
	lost->cpu = -1;
	nsd_channel_commit(feed->channel, sizeof(*lost));
	feed->unreported = 0;
	return true;
}

static void count_loss(struct nsd_feed *feed, u32 count)
{
	if (!feed->unreported)
		feed->unreported_since = feed->time;
	feed->unreported += count;
	feed->lost += count;
	nsd_feed_wake(feed);
}

/* What a writer takes away from the lock. */
struct ticket {
	u64 time;
	u64 seq; /* of the last of its events */
	bool was_waiting;
	bool has_backlog;
};

/*
 * All that CPUs do in turn: room for @count events of @size bytes in all, or NULL. The caller has
 * read the clock. A time that has been overtaken is replaced by the one that overtook it, which
 * also lies within this call. So the order of the records is the order of their times.
 */
static __always_inline struct nsd_event *take_turn(struct nsd_feed *feed, u32 count, u32 size,
						   struct ticket *ticket)
{
	struct nsd_channel *channel = feed->channel;
	struct nsd_event *event = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&channel->lock, flags);
	feed->time = max(feed->time, ticket->time);
	feed->seq += count;
	if (likely(!feed->unreported) || report_loss(feed, size))
		event = nsd_channel_reserve(channel, size);
	if (likely(event)) {
		event->header.size = NSD_DRAFT;
		nsd_channel_commit(channel, size);
		*ticket = (struct ticket){ feed->time, feed->seq, feed->waiting,
					   nsd_channel_has_backlog(channel) };
		feed->waiting = true;
	} else {
		count_loss(feed, count);
	}
	raw_spin_unlock_irqrestore(&channel->lock, flags);
	return event;
}

/* On success preemption is off. */
static struct nsd_event *reserve(struct nsd_feed *feed, u32 count, u32 size, struct ticket *ticket)
{
	struct nsd_event *event;

	preempt_disable();
	ticket->time = ktime_get_ns();
	event = take_turn(feed, count, size, ticket);
	/* The reader cannot get past the draft, so it cannot go to sleep before these. */
	if (unlikely(!event))
		preempt_enable();
	else if (ticket->has_backlog)
		nsd_feed_wake(feed);
	else if (!ticket->was_waiting)
		mod_timer(&feed->timer, jiffies + feed->latency);
	return event;
}

static void begin(struct nsd_event *event, u16 id, u16 fixed_size, u32 size, u64 time, u64 seq)
{
	event->header.id = id;
	event->header.fixed_size = fixed_size;
	WRITE_ONCE(event->header.size, size);
	event->header.timestamp = time;
	event->seq = seq;
}

void *nsd_feed_reserve(struct nsd_feed *feed, u16 id, u16 fixed_size, u32 size)
{
	struct ticket ticket;
	struct nsd_event *event = reserve(feed, 1, size, &ticket);

	if (event)
		begin(event, id, fixed_size, size | NSD_DRAFT, ticket.time, ticket.seq);
	return event;
}

void *nsd_feed_reserve_pair(struct nsd_feed *feed, u16 first_id, u16 first_size, u16 id,
			    u16 fixed_size, u32 size)
{
	struct ticket ticket;
	struct nsd_event *first = reserve(feed, 2, first_size + size, &ticket);

	if (!first)
		return NULL;
	begin(first, first_id, first_size, first_size | NSD_DRAFT, ticket.time, ticket.seq - 1);
	begin((void *)first + first_size, id, fixed_size, size, ticket.time, ticket.seq);
	return first;
}

void nsd_feed_commit(struct nsd_header *header)
{
	nsd_channel_publish(header);
	preempt_enable();
}

/* Returns true, and lets the reader sleep, if there is nothing more to tell it. */
static bool settle(struct nsd_feed *feed)
{
	u64 now = ktime_get_ns();
	unsigned long flags;
	bool drained;

	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	/* The horizon: a writer that has read the clock, and has yet to take its turn, gets this. */
	feed->time = max(feed->time, now);
	/* No later event may come to carry the news. */
	if (feed->unreported)
		report_loss(feed, 0);
	drained = nsd_channel_is_empty(feed->channel);
	if (drained) {
		feed->waiting = false;
		WRITE_ONCE(feed->ready, false);
	}
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
	return drained;
}

int nsd_feed_read(struct nsd_feed *feed, struct iov_iter *to, size_t *done)
{
	int err;

	do {
		err = nsd_channel_read(feed->channel, to, done);
	} while (!err && !settle(feed));
	return err;
}

void nsd_feed_get_stats(struct nsd_feed *feed, struct nsd_stats *stats)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	stats->events = feed->seq;
	stats->lost_events = feed->lost;
	raw_spin_unlock_irqrestore(&feed->channel->lock, flags);
}
