// SPDX-License-Identifier: GPL-2.0-only
/* Times the part of an event that CPUs do in turn, with the locking. The module's code is built in. */
#include <linux/fs_struct.h>
#include <linux/module.h>

#include "channel.c"
#include "feed.c"

#define TURNS 10000
#define EVENT_SIZE 256

static int measure(char *result, const struct kernel_param *unused)
{
	struct nsd_channel channel;
	struct ticket ticket = {};
	struct nsd_feed feed;
	u64 start, end;
	int i, err;

	err = nsd_channel_init(&channel, NSD_FOLLOW_BUFFER_DEFAULT, current->fs->root.dentry);
	if (err)
		return err;
	nsd_feed_init(&feed, &channel, NULL, NSD_LOST_EVENTS, NSD_LATENCY_MS_MAX);
	start = ktime_get_ns();
	for (i = 0; i < TURNS; i++) {
		take_turn(&feed, 1, EVENT_SIZE, &ticket);
		barrier_data(&ticket);
	}
	end = ktime_get_ns();
	nsd_feed_deinit(&feed);
	nsd_channel_deinit(&channel);
	return sprintf(result, "%llu\n", (end - start) / TURNS);
}

static const struct kernel_param_ops measure_ops = { .get = measure };
module_param_cb(measure, &measure_ops, NULL, 0400);

MODULE_DESCRIPTION("The shared part of nsstatedump's events, for the benchmark");
MODULE_LICENSE("GPL");
