// SPDX-License-Identifier: GPL-2.0-or-later
/* NSD_IOC_STACKS. The pieces are compared with the stack itself. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "device.h"

#define PERF_COPY 8192
#define MARKED 40000
#define SAMPLES 5
#define PERIOD_NS 10000000

static int session;

/* Samples the calling thread. The event counts nanoseconds. */
static int start_sampling(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = PERIOD_NS,
					.sample_type = PERF_SAMPLE_STACK_USER,
					.sample_stack_user = PERF_COPY };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	CHECK(fd >= 0);
	return fd;
}

static void run_for_samples(int event, uint64_t count)
{
	uint64_t time = 0;

	while (time < count * PERIOD_NS)
		EQUAL(read(event, &time, sizeof(time)), sizeof(time));
	close(event);
}

static void start_session(uint32_t buffer_size)
{
	session = open_device();
	EQUAL(request(session, STACKS, nsd_stacks_args, .buffer_size = buffer_size), 0);
}

/* Returns how many stacks came whole. Each must have the @size bytes at @marks. */
static int read_stacks(const volatile unsigned char *marks, size_t size, uint64_t *lost)
{
	static uint64_t data[NSD_READ_MIN / 8];
	static unsigned char stack[NSD_STACK_MAX];
	uint32_t first = 0, next = 0;
	uint64_t since = 0;
	int whole = 0;
	ssize_t got;

	while ((got = read(session, data, sizeof(data))) > 0) {
		const struct nsd_stack_piece *piece;

		for (char *at = (char *)data; at < (char *)data + got; at += piece->header.size) {
			piece = (const void *)at;
			if (piece->header.id == NSD_LOST) {
				EQUAL(((struct nsd_lost *)at)->kind, NSD_LOST_STACKS);
				*lost += ((struct nsd_lost *)at)->count;
				continue;
			}
			EQUAL(piece->header.id, NSD_STACK_PIECE);
			EQUAL(piece->tid, gettid());
			CHECK(piece->since <= piece->header.timestamp);
			if (piece->since != since)
				first = next = piece->offset;
			since = piece->since;
			CHECK(first == PERF_COPY || !first);
			EQUAL(piece->offset, next);
			next += piece->header.size - sizeof(*piece);
			CHECK(next <= piece->stack_size && piece->stack_size <= NSD_STACK_MAX);
			memcpy(stack + piece->offset, piece + 1, next - piece->offset);
			if (next < piece->stack_size)
				continue;
			CHECK((uintptr_t)marks + size <= piece->sp + next);
			for (size_t i = 0, j = (uintptr_t)marks - piece->sp; i < size; i++, j++)
				CHECK(j < first || stack[j] == marks[i]);
			whole++;
		}
	}
	FAILS(got, EAGAIN);
	return whole;
}

static void *sample_deep(void *unused)
{
	volatile unsigned char marks[MARKED];
	uint64_t lost = 0;

	for (size_t i = 0; i < MARKED; i++)
		marks[i] = (unsigned char)(i % 251);
	do
		run_for_samples(start_sampling(), SAMPLES);
	while (!stats_of(session).events);
	CHECK(read_stacks(marks, MARKED, &lost) > 0);
	EQUAL(lost, 0);
	return unused;
}

static void *sample_shallow(void *unused)
{
	run_for_samples(start_sampling(), SAMPLES);
	return unused;
}

static void in_thread(void *(*body)(void *))
{
	pthread_t thread;

	EQUAL(pthread_create(&thread, NULL, body, NULL), 0);
	EQUAL(pthread_join(thread, NULL), 0);
}

static void deep(void)
{
	start_session(0);
	sample_deep(NULL);
	close(session);
	start_session(0);
	in_thread(sample_deep);
}

static void shallow(void)
{
	start_session(0);
	sample_shallow(NULL);
	in_thread(sample_shallow);
	EQUAL(stats_of(session).events, 0);
}

static void sample_unasked(void)
{
	volatile unsigned char marks[MARKED];

	marks[0] = 0;
	sample_shallow(NULL);
	EQUAL(marks[0], 0);
}

static void stranger(void)
{
	start_session(0);
	in_child(sample_unasked);
	EQUAL(stats_of(session).events, 0);
}

static void loss(void)
{
	volatile unsigned char marks[MARKED] = { 0 };
	uint64_t lost = 0;

	start_session(NSD_BUFFER_MIN);
	do
		run_for_samples(start_sampling(), SAMPLES);
	while (!stats_of(session).events);
	EQUAL(read_stacks(marks, 0, &lost), 0);
	CHECK(lost > 0);
	EQUAL(lost, stats_of(session).lost_events);
}

static void refusals(void)
{
	int fd = open_device();

	FAILS(request(fd, STACKS, nsd_stacks_args, .flags = 1), EINVAL);
	FAILS(request(fd, STACKS, nsd_stacks_args, .buffer_size = 1), EINVAL);
	EQUAL(request(fd, STACKS, nsd_stacks_args), 0);
	FAILS(request(fd, STACKS, nsd_stacks_args), EBUSY);
	FAILS(request(fd, DUMP, nsd_dump_args), EBUSY);
}

/* To be run with CAP_PERFMON alone. */
static void unprivileged(void)
{
	FAILS(request(open_device(), STACKS, nsd_stacks_args), EPERM);
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ .name = "deep", .run = deep, .alone = true },
		{ .name = "shallow", .run = shallow },
		{ .name = "stranger", .run = stranger },
		{ .name = "loss", .run = loss },
		{ .name = "refusals", .run = refusals },
		{ .name = "unprivileged", .run = unprivileged },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
