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
	if (feed->ready)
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
	timer_setup(&feed->timer, latency_passed, 0);
	init_irq_work(&feed->wakeup, wake_readers);
}

void nsd_feed_deinit(struct nsd_feed *feed)
{
	timer_delete_sync(&feed->timer);
	irq_work_sync(&feed->wakeup);
}

/* Writes an NSD_LOST, if there is room for it and then for @extra bytes. */
static bool report_loss(struct nsd_feed *feed, u64 now, u32 extra)
{
	struct nsd_lost *lost = nsd_channel_reserve(feed->channel, sizeof(*lost) + extra);

	if (!lost)
		return false;
	nsd_header_set(&lost->header, NSD_LOST, sizeof(*lost), sizeof(*lost), now);
	lost->count = feed->unreported;
	lost->since = feed->unreported_since;
	lost->kind = feed->loss_kind;
	lost->cpu = -1;
	nsd_channel_commit(feed->channel, sizeof(*lost));
	feed->unreported = 0;
	return true;
}

void *nsd_feed_reserve(struct nsd_feed *feed, u16 id, u16 fixed_size, u32 size)
{
	struct nsd_event *event = NULL;
	/* Taken under the lock, so the order of the records is the order of their times. */
	u64 now = ktime_get_ns();

	lockdep_assert_held(&feed->channel->lock);
	feed->seq++;
	if (likely(!feed->unreported) || report_loss(feed, now, size))
		event = nsd_channel_reserve(feed->channel, size);
	if (unlikely(!event)) {
		if (!feed->unreported++)
			feed->unreported_since = now;
		feed->lost++;
		nsd_feed_wake(feed);
		return NULL;
	}
	nsd_header_set(&event->header, id, fixed_size, size, now);
	event->seq = feed->seq;
	return event;
}

void nsd_feed_commit(struct nsd_feed *feed, const struct nsd_header *header)
{
	nsd_channel_commit(feed->channel, header->size);
	if (nsd_channel_has_backlog(feed->channel)) {
		nsd_feed_wake(feed);
	} else if (!feed->waiting) {
		feed->waiting = true;
		mod_timer(&feed->timer, jiffies + feed->latency);
	}
}

/* Returns true, and lets the reader sleep, if there is nothing more to tell it. */
static bool settle(struct nsd_feed *feed)
{
	unsigned long flags;
	bool drained;

	raw_spin_lock_irqsave(&feed->channel->lock, flags);
	/* No later event may come to carry the news. */
	if (feed->unreported)
		report_loss(feed, ktime_get_ns(), 0);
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
