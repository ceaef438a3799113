/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A relay buffer of whole records, with one reader at a time.
 *
 * relay's own read() gives only finished sub-buffers and cannot block, so the channel has no file
 * and is read here, right up to the writer's position.
 */
#ifndef NSD_CHANNEL_H
#define NSD_CHANNEL_H

#include <linux/relay.h>
#include <linux/spinlock.h>
#include <linux/uio.h>

#include "record.h"

/*
 * A bit of a header's size. The record has its place, but its writer, which cannot be preempted, is
 * still filling it in. The reader waits for nsd_channel_publish().
 */
#define NSD_DRAFT 1U

struct nsd_channel {
	/* A writer that can run beside others or the reader holds this from reserve to commit. */
	raw_spinlock_t lock;
	bool has_drafts; /* records may be committed with NSD_DRAFT */
	struct rchan_buf *buf;
	u32 subbuf_size;
	u32 size;
	/* The reader's own. */
	u32 read_offset; /* in the oldest sub-buffer */
	u32 record_left; /* of a record that was delivered in part */
};

/* @size is as in abi.h, and not 0. relay wants to be shown a @dentry, and does not keep it. */
int nsd_channel_init(struct nsd_channel *channel, u32 size, struct dentry *dentry);
void nsd_channel_deinit(struct nsd_channel *channel);

void *nsd_channel_reserve_next(struct nsd_channel *channel, u32 size);

/* Room for @size bytes, up to NSD_READ_MIN, or NULL. The reader sees nothing before the commit. */
static inline void *nsd_channel_reserve(struct nsd_channel *channel, u32 size)
{
	struct rchan_buf *buf = channel->buf;

	if (likely(buf->offset + size <= channel->subbuf_size))
		return buf->data + buf->offset;
	return nsd_channel_reserve_next(channel, size);
}

static inline void nsd_channel_commit(struct nsd_channel *channel, u32 size)
{
	channel->buf->offset += size;
}

/* Needs no lock. */
static inline void nsd_channel_publish(struct nsd_header *header)
{
	/* Pairs with await_drafts(). */
	smp_store_release(&header->size, header->size & ~NSD_DRAFT);
}

/* Whether the writer has moved on from the sub-buffer that the reader is in. Needs the lock. */
static inline bool nsd_channel_has_backlog(const struct nsd_channel *channel)
{
	return channel->buf->subbufs_produced != channel->buf->subbufs_consumed;
}

/* For the reader, with the lock or with no writer about. */
static inline bool nsd_channel_is_empty(const struct nsd_channel *channel)
{
	return !nsd_channel_has_backlog(channel) && channel->read_offset == channel->buf->offset;
}

/*
 * Moves records to @to, and adds their size to @done, which is what this read() has given so far.
 * A record is split only if it would be the first. Returns 0 when the channel has run empty,
 * -ENOSPC when @to has no room for more, or -EFAULT. Takes the lock, and may sleep.
 */
int nsd_channel_read(struct nsd_channel *channel, struct iov_iter *to, size_t *done);

#endif
