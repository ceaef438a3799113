// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/prandom.h>
#include <linux/sched/task.h>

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

	while (count--) {
		event = nsd_feed_reserve(feed, NSD_FORK, sizeof(*event), size);
		if (event)
			nsd_feed_commit(&event->header);
	}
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

static void a_pair_is_delivered_or_lost_together(struct kunit *test)
{
	struct nsd_feed *feed = world_feed(test, NSD_BUFFER_MIN);
	struct tally tally = {};
	void *first;
	int i;

	for (i = 0; i < 20; i++) {
		first = nsd_feed_reserve_pair(feed, NSD_PID_NS, 64, NSD_FORK, 64, 960);
		if (first)
			nsd_feed_commit(first);
	}
	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_TRUE(test, tally.delivered == 32 && tally.lost == 8 && tally.reports == 1);
}

/* As if this CPU had read the clock just before another CPU, or the reader. */
static void a_time_that_was_overtaken_is_replaced(struct kunit *test)
{
	struct nsd_feed *feed = world_feed(test, NSD_BUFFER_MIN);
	u64 before_read = ktime_get_ns();
	struct tally tally = {};

	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_GE(test, feed->time, before_read);
	feed->time += 1000 * NSEC_PER_SEC;
	tally.timestamp = feed->time;
	send(feed, 1, 1024);
	receive(test, feed, SINK_SIZE, &tally);
	KUNIT_EXPECT_EQ(test, tally.delivered, 1);
}

struct slow_writer {
	struct nsd_feed *feed;
	bool has_place;
};

static int write_slowly(void *data)
{
	struct slow_writer *writer = data;
	struct nsd_event *event = nsd_feed_reserve(writer->feed, NSD_FORK, sizeof(*event), 64);

	event->seq = 0;
	WRITE_ONCE(writer->has_place, true);
	mdelay(300);
	event->seq = 1;
	nsd_feed_commit(&event->header);
	return 0;
}

static void the_reader_waits_for_a_draft_and_writers_do_not(struct kunit *test)
{
	struct slow_writer writer = { world_feed(test, NSD_BUFFER_MIN) };
	struct task_struct *thread = kthread_create(write_slowly, &writer, "slow_writer");
	struct tally tally = {};

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	set_cpus_allowed_ptr(current, cpumask_of(0));
	kthread_bind(thread, 1);
	get_task_struct(thread);
	wake_up_process(thread);
	while (!READ_ONCE(writer.has_place))
		cond_resched();
	send(writer.feed, 1, 64);
	receive(test, writer.feed, SINK_SIZE, &tally);
	kthread_stop(thread);
	put_task_struct(thread);
	KUNIT_EXPECT_EQ(test, tally.delivered, 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_committed_records_are_read),
	KUNIT_CASE(full_channel_refuses_until_it_is_read),
	KUNIT_CASE(reads_end_where_records_do),
	KUNIT_CASE(random_traffic_arrives_intact),
	KUNIT_CASE(a_pair_is_delivered_or_lost_together),
	KUNIT_CASE(a_time_that_was_overtaken_is_replaced),
	KUNIT_CASE(the_reader_waits_for_a_draft_and_writers_do_not),
	KUNIT_CASE(loss_at_the_end_is_reported),
	KUNIT_CASE(loss_takes_its_place_in_the_sequence),
	KUNIT_CASE(reader_is_woken_by_a_full_subbuffer),
	{},
};

static struct kunit_suite channel_suite = { .name = "nsd_channel", .test_cases = cases };
kunit_test_suite(channel_suite);
