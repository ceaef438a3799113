// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/sched.h>

#include "channel.h"

/* Small sub-buffers wake the reader early, and come back to the writer soon. */
#define SUBBUF_SIZE_MAX (128U << 10)
#define SUBBUFS_WANTED 8

/* relay's pages are charged to no memory cgroup, so their total is capped here. */
static atomic_long_t total_size;

static struct dentry *create_no_file(const char *name, struct dentry *parent, umode_t mode,
				     struct rchan_buf *buf, int *is_global)
{
	*is_global = 1;
	return buf->chan->private_data;
}

static int remove_no_file(struct dentry *dentry)
{
	return 0;
}

/* Not const: Linux 5.10 fills in the defaults. */
static struct rchan_callbacks callbacks = {
	.create_buf_file = create_no_file,
	.remove_buf_file = remove_no_file,
};

int nsd_channel_init(struct nsd_channel *channel, u32 size, struct dentry *dentry)
{
	struct rchan *relay;
	u32 subbuf_size;

	if (size < NSD_BUFFER_MIN || size > NSD_BUFFER_MAX)
		return -EINVAL;
	size = roundup_pow_of_two(size);
	subbuf_size = clamp_t(u32, size / SUBBUFS_WANTED, NSD_READ_MIN, SUBBUF_SIZE_MAX);

	if (atomic_long_add_return(size, &total_size) > NSD_BUFFER_TOTAL_MAX) {
		atomic_long_sub(size, &total_size);
		return -ENOBUFS;
	}
	relay = relay_open(NULL, NULL, subbuf_size, size / subbuf_size, &callbacks, dentry);
	if (!relay) {
		atomic_long_sub(size, &total_size);
		return -ENOMEM;
	}
	relay->private_data = NULL;

	*channel = (struct nsd_channel){
		.buf = *per_cpu_ptr(relay->buf, 0),
		.subbuf_size = subbuf_size,
		.size = size,
	};
	raw_spin_lock_init(&channel->lock);
	return 0;
}

void nsd_channel_deinit(struct nsd_channel *channel)
{
	relay_close(channel->buf->chan);
	atomic_long_sub(channel->size, &total_size);
}

void *nsd_channel_reserve_next(struct nsd_channel *channel, u32 size)
{
	struct rchan_buf *buf = channel->buf;

	/* Never let relay find itself full: that way there is always a current sub-buffer. */
	if (buf->subbufs_produced - buf->subbufs_consumed + 1 >= buf->chan->n_subbufs)
		return NULL;
	return relay_switch_subbuf(buf, size) ? buf->data : NULL;
}

/* Finds the oldest unread bytes. No writer touches them until a later call has passed them. */
static u32 find_unread(struct nsd_channel *channel, const void **data)
{
	struct rchan_buf *buf = channel->buf;
	unsigned long flags;
	size_t index;
	u32 end;

	raw_spin_lock_irqsave(&channel->lock, flags);
	for (;;) {
		index = buf->subbufs_consumed & (buf->chan->n_subbufs - 1);
		if (!nsd_channel_has_backlog(channel)) {
			end = buf->offset;
			break;
		}
		end = channel->subbuf_size - buf->padding[index];
		if (channel->read_offset < end)
			break;
		relay_subbufs_consumed(buf->chan, buf->cpu, 1);
		channel->read_offset = 0;
	}
	raw_spin_unlock_irqrestore(&channel->lock, flags);

	*data = buf->start + index * channel->subbuf_size + channel->read_offset;
	return end - channel->read_offset;
}

static u32 size_at(const void *data, u32 offset)
{
	return ((const struct nsd_header *)(data + offset))->size;
}

/* Waits until the records that begin in the first @size bytes of @data are whole. */
static void await_drafts(const struct nsd_channel *channel, const void *data, u32 size)
{
	u32 at = channel->record_left;

	while (at < size) {
		struct nsd_header *header = (struct nsd_header *)(data + at);

		at += smp_cond_load_acquire(&header->size, !(VAL & NSD_DRAFT));
	}
}

/* How much of @data, which is longer than @room, fits there and ends where a record does. */
static u32 whole_records(const struct nsd_channel *channel, const void *data, u32 room)
{
	u32 end = channel->record_left;

	if (end > room)
		return 0;
	while (end + size_at(data, end) <= room)
		end += size_at(data, end);
	return end;
}

static void advance(struct nsd_channel *channel, const void *data, u32 unread, u32 copied)
{
	u32 end = copied == unread ? unread : channel->record_left;

	while (end < copied)
		end += size_at(data, end);
	channel->record_left = end - copied;
	channel->read_offset += copied;
}

int nsd_channel_read(struct nsd_channel *channel, struct iov_iter *to, size_t *done)
{
	for (;;) {
		size_t room = iov_iter_count(to);
		u32 unread, wanted, copied;
		const void *data;

		unread = find_unread(channel, &data);
		if (!unread)
			return 0;
		/* whole_records() also looks at a record that begins just where the room ends. */
		if (channel->has_drafts)
			await_drafts(channel, data, unread <= room ? unread : room + 1);
		wanted = unread <= room ? unread : whole_records(channel, data, room);
		if (!wanted && !*done)
			wanted = room;

		copied = copy_to_iter(data, wanted, to);
		advance(channel, data, unread, copied);
		*done += copied;
		if (copied < wanted)
			return -EFAULT;
		if (wanted < unread)
			return -ENOSPC;
		cond_resched();
	}
}
