/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A channel that probes write to: it numbers and stamps events, counts those that do not fit, and
 * wakes the reader. Writers may be on any CPU and must not be in an NMI or in the scheduler.
 *
 * CPUs share only the taking of a number, a time and a place. Each fills its record in by itself.
 */
#ifndef NSD_FEED_H
#define NSD_FEED_H

#include <linux/irq_work.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "channel.h"

/* How every event's record begins. */
struct nsd_event {
	struct nsd_header header;
	u64 seq;
};

struct nsd_feed {
	struct nsd_channel *channel;
	wait_queue_head_t *readers;
	unsigned long latency; /* in jiffies */
	enum nsd_loss loss_kind;
	struct timer_list timer;
	struct irq_work wakeup;
	/* Under the channel's lock. */
	u64 seq;
	u64 time; /* no later record is stamped before this */
	u64 lost;
	u64 unreported; /* lost, and not yet in an NSD_LOST */
	u64 unreported_since;
	bool waiting; /* something is unread, and the timer was started for it */
	bool ready; /* the reader should come; writers set it without the lock */
};

void nsd_feed_init(struct nsd_feed *feed, struct nsd_channel *channel, wait_queue_head_t *readers,
		   enum nsd_loss loss_kind, u32 latency_ms);
/* No writer may be left. */
void nsd_feed_deinit(struct nsd_feed *feed);

/*
 * Returns a record whose struct nsd_event is filled in, or counts a loss and returns NULL. Fill in
 * the rest, leave the header alone, and commit it soon: preemption is off until then, and the
 * reader waits.
 */
void *nsd_feed_reserve(struct nsd_feed *feed, u16 id, u16 fixed_size, u32 size);
/* The same, right behind another event, which has no spans. Returns that one; commit only it. */
void *nsd_feed_reserve_pair(struct nsd_feed *feed, u16 first_id, u16 first_size, u16 id,
			    u16 fixed_size, u32 size);
void nsd_feed_commit(struct nsd_header *header);
/* Does not wait for the latency to pass. Call it before the commit. */
void nsd_feed_wake(struct nsd_feed *feed);

static inline bool nsd_feed_is_ready(const struct nsd_feed *feed)
{
	return READ_ONCE(feed->ready);
}

/* As nsd_channel_read(). When it returns 0, every loss so far has been reported too. */
int nsd_feed_read(struct nsd_feed *feed, struct iov_iter *to, size_t *done);

void nsd_feed_get_stats(struct nsd_feed *feed, struct nsd_stats *stats);

#endif
