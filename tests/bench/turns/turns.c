// SPDX-License-Identifier: GPL-2.0-only
/* Times the part of an event that CPUs do in turn, with the locking. The module's code is built in. */
#include <linux/fs_struct.h>
#include <linux/module.h>

#include "channel.c"
#include "feed.c"
#include "holds.c"
#include "mntns.c"
#include "references.c"

#define TURNS 10000
#define EVENT_SIZE 256
#define FILES 1000

static u64 time_events(struct nsd_feed *feed)
{
	struct ticket ticket = {};
	u64 start = ktime_get_ns();
	int i;

	for (i = 0; i < TURNS; i++) {
		take_turn(feed, 1, EVENT_SIZE, &ticket);
		barrier_data(&ticket);
	}
	return (ktime_get_ns() - start) / TURNS;
}

/* What report_mapping() does under the lock of the holds, for each of @keys. */
static u64 time_mappings(struct nsd_feed *feed, struct nsd_holds *holds,
			 const struct nsd_file_key *keys)
{
	u64 start = ktime_get_ns();
	int i;

	for (i = 0; i < FILES; i++) {
		struct nsd_header *record = NULL;
		u32 flags = NSD_HOLD_OWN_ROOT;

		spin_lock(&holds->lock);
		nsd_holds_take_file(holds, &current->fs->root, &keys[i], &flags);
		if (flags & NSD_HOLD_NEW_FILE)
			record = nsd_feed_reserve(feed, NSD_MAPPED, EVENT_SIZE, EVENT_SIZE);
		spin_unlock(&holds->lock);
		if (record)
			nsd_feed_commit(record);
	}
	return (ktime_get_ns() - start) / FILES;
}

/* Gives the times of an event, of a new file's mapping and of a known file's. */
static int report(char *result, struct nsd_feed *feed)
{
	static const struct nsd_hold_args args = { .max_holds = FILES, .timeout_ms = 1000 };
	static struct nsd_file_key keys[FILES];
	static struct nsd_holds holds;
	int i, err = nsd_holds_init(&holds, &args);
	u64 event, fresh, known;

	if (err)
		return err;
	for (i = 0; i < FILES; i++)
		keys[i] = (struct nsd_file_key){ .inode = i, .hash = i };
	event = time_events(feed);
	fresh = time_mappings(feed, &holds, keys);
	known = time_mappings(feed, &holds, keys);
	nsd_holds_deinit(&holds);
	return sprintf(result, "%llu %llu %llu\n", event, fresh, known);
}

static int measure(char *result, const struct kernel_param *unused)
{
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(readers);
	struct nsd_channel channel;
	struct nsd_feed feed;
	int ret;

	ret = nsd_channel_init(&channel, NSD_FOLLOW_BUFFER_DEFAULT, current->fs->root.dentry);
	if (ret)
		return ret;
	nsd_feed_init(&feed, &channel, &readers, NSD_LOST_EVENTS, NSD_LATENCY_MS_MAX);
	ret = report(result, &feed);
	nsd_feed_deinit(&feed);
	nsd_channel_deinit(&channel);
	return ret;
}

static const struct kernel_param_ops measure_ops = { .get = measure };
module_param_cb(measure, &measure_ops, NULL, 0400);

MODULE_DESCRIPTION("The shared part of nsstatedump's events, for the benchmark");
MODULE_LICENSE("GPL");
