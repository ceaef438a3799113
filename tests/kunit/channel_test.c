// SPDX-License-Identifier: GPL-2.0-only
#include <linux/prandom.h>

#include "world.h"

#define SINK_SIZE (2 * NSD_BUFFER_MIN)

/* A record whose timestamp is @number, and whose other bytes are that number's lowest. */
static void fill_record(struct nsd_header *header, u32 size, u64 number)
{
	memset((void *)header, (u8)number, size);
	nsd_header_set(header, NSD_NOTE, sizeof(*header), size, number);
}

static bool put(struct nsd_channel *channel, u32 size, u64 number)
{
	struct nsd_header *header = nsd_channel_reserve(channel, size);

	if (!header)
		return false;
	fill_record(header, size, number);
	nsd_channel_commit(channel, size);
	return true;
}

static size_t get(struct nsd_channel *channel, void *data, size_t size)
{
	struct sink sink;

	sink_init(&sink, data, size);
	nsd_channel_read(channel, &sink.iter, &sink.done);
	return sink.done;
}

static void only_committed_records_are_read(struct kunit *test)
{
	struct nsd_channel *channel = world_channel(test, NSD_BUFFER_MIN);
	void *data = world_alloc(test, SINK_SIZE);

	KUNIT_EXPECT_NOT_NULL(test, nsd_channel_reserve(channel, 64));
	KUNIT_EXPECT_EQ(test, get(channel, data, SINK_SIZE), 0);
	put(channel, 64, 1);
	KUNIT_EXPECT_EQ(test, get(channel, data, SINK_SIZE), 64);
	KUNIT_EXPECT_EQ(test, get(channel, data, SINK_SIZE), 0);
	KUNIT_EXPECT_TRUE(test, nsd_channel_is_empty(channel));
}

static void full_channel_refuses_until_it_is_read(struct kunit *test)
{
	struct nsd_channel *channel = world_channel(test, NSD_BUFFER_MIN);
	struct nsd_header *data = world_alloc(test, SINK_SIZE);

	KUNIT_EXPECT_TRUE(test, put(channel, NSD_READ_MIN, 1));
	KUNIT_EXPECT_TRUE(test, put(channel, NSD_READ_MIN, 2));
	KUNIT_EXPECT_FALSE(test, put(channel, 16, 3));
	/* The sub-buffer is the reader's until its last byte has gone. */
	KUNIT_EXPECT_EQ(test, get(channel, data, NSD_READ_MIN - 1), NSD_READ_MIN - 1);
	KUNIT_EXPECT_EQ(test, data->timestamp, 1);
	KUNIT_EXPECT_FALSE(test, put(channel, 16, 3));
	KUNIT_EXPECT_EQ(test, get(channel, data, 1), 1);
	KUNIT_EXPECT_TRUE(test, put(channel, 16, 3));
	KUNIT_EXPECT_EQ(test, get(channel, data, SINK_SIZE), NSD_READ_MIN + 16);
	KUNIT_EXPECT_EQ(test, data->timestamp, 2);
}

static void reads_end_where_records_do(struct kunit *test)
{
	struct nsd_channel *channel = world_channel(test, NSD_BUFFER_MIN);
	void *data = world_alloc(test, SINK_SIZE);
	int i;

	for (i = 0; i < 5; i++)
		put(channel, 40, i);
	KUNIT_EXPECT_EQ(test, get(channel, data, 119), 80);
	KUNIT_EXPECT_EQ(test, get(channel, data, 39), 39);
	KUNIT_EXPECT_EQ(test, get(channel, data, 80), 41);
	KUNIT_EXPECT_EQ(test, get(channel, data, 40), 40);
}

/* Against a plain array of the bytes that are due. */
static void random_traffic_arrives_intact(struct kunit *test)
{
	struct nsd_channel *channel = world_channel(test, NSD_BUFFER_MIN);
	void *data = world_alloc(test, SINK_SIZE), *due = world_alloc(test, SINK_SIZE);
	struct nsd_header *record = world_alloc(test, NSD_READ_MIN);
	size_t nr_due = 0, refused = 0, got;
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 2000; i++) {
		u32 limit = prandom_u32_state(&random) % 4 ? 300 : NSD_READ_MIN - 15;
		u32 size = prandom_u32_state(&random) % limit;

		if (prandom_u32_state(&random) % 2) {
			got = get(channel, data, size + 1);
			KUNIT_ASSERT_TRUE(test, got <= nr_due && !got == !nr_due);
			KUNIT_ASSERT_EQ(test, memcmp(data, due, got), 0);
			nr_due -= got;
			memmove(due, due + got, nr_due);
			continue;
		}
		size = round_down(size + 16, NSD_RECORD_ALIGN);
		if (!put(channel, size, i)) {
			refused++;
			continue;
		}
		fill_record(record, size, i);
		memcpy(due + nr_due, (void *)record, size);
		nr_due += size;
	}
	KUNIT_EXPECT_GT(test, refused, 0);
	KUNIT_EXPECT_GT(test, channel->buf->subbufs_consumed, 20);
}

static void send(struct nsd_feed *feed, int count, u32 size)
{
	struct nsd_event *event;

	raw_spin_lock_irq(&feed->channel->lock);
	while (count--) {
		event = nsd_feed_reserve(feed, NSD_FORK, sizeof(*event), size);
		if (event)
			nsd_feed_commit(feed, &event->header);
	}
	raw_spin_unlock_irq(&feed->channel->lock);
}

struct tally {
	u64 delivered, lost, reports, timestamp;
};

static void receive(struct kunit *test, struct nsd_feed *feed, size_t size, struct tally *tally)
{
	void *data = world_alloc(test, size);
	const struct nsd_event *event;
	struct sink sink;
	size_t at;

	sink_init(&sink, data, size);
	nsd_feed_read(feed, &sink.iter, &sink.done);
	for (at = 0; at < sink.done; at += event->header.size) {
		event = data + at;
		KUNIT_EXPECT_GE(test, event->header.timestamp, tally->timestamp);
		tally->timestamp = event->header.timestamp;
		if (event->header.id == NSD_LOST) {
			tally->lost += ((const struct nsd_lost *)event)->count;
			tally->reports++;
		} else {
			tally->delivered++;
			KUNIT_EXPECT_EQ(test, event->seq, tally->delivered + tally->lost);
		}
	}
}

static void loss_at_the_end_is_reported(struct kunit *test)
{
	struct nsd_feed *feed = world_feed(test, NSD_BUFFER_MIN);
	struct tally tally = {};

	send(feed, 100, 1024);
	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_TRUE(test, tally.delivered == 16 && tally.lost == 84 && tally.reports == 1);
	KUNIT_EXPECT_FALSE(test, nsd_feed_is_ready(feed));
}

static void loss_takes_its_place_in_the_sequence(struct kunit *test)
{
	struct nsd_feed *feed = world_feed(test, NSD_BUFFER_MIN);
	struct tally tally = {};

	send(feed, 20, 1024);
	receive(test, feed, NSD_READ_MIN, &tally);
	send(feed, 1, 1024);
	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_TRUE(test, tally.delivered == 17 && tally.lost == 4 && tally.reports == 1);
}

static void reader_is_woken_by_a_full_subbuffer(struct kunit *test)
{
	struct nsd_feed *feed = world_feed(test, NSD_BUFFER_MIN);
	struct tally tally = {};

	send(feed, 8, 1024);
	KUNIT_EXPECT_FALSE(test, nsd_feed_is_ready(feed));
	KUNIT_EXPECT_TRUE(test, timer_pending(&feed->timer));
	send(feed, 1, 1024);
	KUNIT_EXPECT_TRUE(test, nsd_feed_is_ready(feed));
	receive(test, feed, 1024, &tally);
	KUNIT_EXPECT_TRUE(test, nsd_feed_is_ready(feed));
	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_FALSE(test, nsd_feed_is_ready(feed));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_committed_records_are_read),
	KUNIT_CASE(full_channel_refuses_until_it_is_read),
	KUNIT_CASE(reads_end_where_records_do),
	KUNIT_CASE(random_traffic_arrives_intact),
	KUNIT_CASE(loss_at_the_end_is_reported),
	KUNIT_CASE(loss_takes_its_place_in_the_sequence),
	KUNIT_CASE(reader_is_woken_by_a_full_subbuffer),
	{},
};

static struct kunit_suite channel_suite = { .name = "nsd_channel", .test_cases = cases };
kunit_test_suite(channel_suite);
