// SPDX-License-Identifier: GPL-2.0-only
/* The probes are static, and are called directly here. */
#include "follow.c"

#include "world.h"

/* Returns the size of the events of a whole life, written over @fill, with their times cleared. */
static size_t record_life(struct kunit *test, struct pid_namespace *from, struct task_struct *task,
			  u8 fill, void *data)
{
	struct nsd_follower follower = { world_scope(test, from),
					 world_feed(test, NSD_BUFFER_MIN) };
	struct linux_binprm *bprm = world_alloc(test, sizeof(*bprm));
	struct task_event *event;
	struct sink sink;
	size_t at;

	memset(follower.feed->channel->buf->start, fill, NSD_BUFFER_MIN);
	bprm->filename = "/bin/name";
	on_fork(&follower, task, 0);
	on_exec(&follower, task, 4321, bprm);
	on_rename(&follower, task, "new");
	on_exit(&follower, task);

	sink_init(&sink, data, NSD_READ_MIN);
	nsd_feed_read(follower.feed, &sink.iter, &sink.done);
	for (at = 0; at < sink.done; at += event->event.header.size) {
		event = data + at;
		event->event.header.timestamp = 0;
		if (event->event.header.id != NSD_PID_NS)
			((struct nsd_header *)(data + at + event->task.offset))->timestamp = 0;
	}
	return sink.done;
}

static void every_byte_of_an_event_is_written(struct kunit *test)
{
	void *one = world_alloc(test, NSD_READ_MIN), *other = world_alloc(test, NSD_READ_MIN);
	struct pid_namespace *root = world_namespace(test, NULL);
	struct task_struct *parent = world_process(test, root, NULL);
	struct task_struct *init = world_process(test, world_namespace(test, root), parent);
	size_t size = record_life(test, root, init, 0xaa, one);

	KUNIT_EXPECT_GT(test, size, 4 * sizeof(struct nsd_task));
	KUNIT_EXPECT_EQ(test, ((struct nsd_header *)one)->id, NSD_PID_NS);
	KUNIT_EXPECT_EQ(test, record_life(test, root, init, 0x55, other), size);
	KUNIT_EXPECT_MEMEQ(test, one, other, size);
}

static void events_outside_the_scope_leave_no_trace(struct kunit *test)
{
	struct pid_namespace *root = world_namespace(test, NULL);
	struct task_struct *outsider = world_process(test, root, NULL);
	void *data = world_alloc(test, NSD_READ_MIN);

	KUNIT_EXPECT_EQ(test, record_life(test, world_namespace(test, root), outsider, 0, data), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_byte_of_an_event_is_written),
	KUNIT_CASE(events_outside_the_scope_leave_no_trace),
	{},
};

static struct kunit_suite follow_suite = { .name = "nsd_follow", .test_cases = cases };
kunit_test_suite(follow_suite);
