// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/sampler.h"

#include <sys/epoll.h>

#include "base/host_clock.h"
#include "perf/sampler_internal.h"

/* The kernel stamps a record before it writes it. This is the time allowed in between. */
#define WRITE_DELAY (10 * NSEC_PER_MSEC)
/* Past this the rings are left to overflow, which the kernel counts. */
#define BACKLOG_MAX ((size_t)256 << 20)

static const struct nsd_header *peek(const struct ring_lane *lane)
{
	if (lane->next < lane->giving.len)
		return (const void *)(lane->giving.data + lane->next);
	return lane->fetched.len ? (const void *)lane->fetched.data : NULL;
}

static const struct nsd_header *pop(struct ring_lane *lane)
{
	const struct nsd_header *rec = peek(lane);

	if (lane->next == lane->giving.len) {
		struct buf spent = lane->giving;

		lane->giving = lane->fetched;
		lane->fetched = spent;
		lane->fetched.len = lane->next = 0;
	}
	lane->next += rec->size;
	return rec;
}

static void build_heap(struct sampler *sampler)
{
	sampler->heap.len = 0;
	vec_for_each(lane, &sampler->lanes) {
		const struct nsd_header *rec = peek(lane);

		sampler->failed |= lane->fetched.failed;
		if (rec && !heap_push(&sampler->heap,
				      (struct heap_item){ .time = rec->timestamp, .value = lane }))
			sampler->failed = true;
	}
}

void sampler_drain(struct sampler *sampler, struct ring_lane *lane)
{
	struct perf_ring *ring = &lane->set->cpus.at[lane->decoder.cpu].ring;
	const struct perf_event_header *rec;

	if (!ring->page)
		return;
	perf_ring_begin(ring);
	while ((rec = perf_ring_next(ring, &sampler->scratch)))
		perf_decode(&lane->decoder, rec, &lane->fetched);
	perf_ring_end(ring);
}

void sampler_pump(struct sampler *sampler)
{
	size_t backlog = 0;
	u64 now;

	vec_for_each(lane, &sampler->lanes)
		backlog += lane->fetched.len + lane->giving.len - lane->next;
	if (sampler->stopped || backlog > BACKLOG_MAX)
		return;
	now = host_now();
	vec_for_each(lane, &sampler->lanes)
		if (lane->set)
			sampler_drain(sampler, lane);
	sampler_review(sampler, now);
	sampler->fetched_until = now - WRITE_DELAY;
	build_heap(sampler);
}

static struct error *sampler_next(struct source *source, const struct nsd_header **rec)
{
	struct sampler *sampler = container_of(source, struct sampler, source);
	struct heap_item *first = sampler->heap.at;
	const struct nsd_header *after;

	if (sampler->failed)
		return error_oom();
	source->ended = sampler->stopped && !sampler->heap.len;
	/* Only here: a merge takes the horizon to mean that we have nothing earlier to give. */
	source->horizon = sampler->fetched_until;
	if (!sampler->heap.len || first->time > source->horizon)
		return NULL;
	*rec = pop(first->value);
	after = peek(first->value);
	if (after)
		heap_delay_first(&sampler->heap, after->timestamp);
	else
		heap_remove_first(&sampler->heap);
	return NULL;
}

static void sampler_stop(struct source *source)
{
	struct sampler *sampler = container_of(source, struct sampler, source);

	if (sampler->stopped)
		return;
	/* A CPU may have come since the last look. */
	sampler->stopping = true;
	sampler_pump(sampler);
	for_each_sampling_set(set, &sampler->events)
		error_free(perf_set_switch(set, false));
	error_free(perf_set_switch(&sampler->events.tracking, false));
	vec_for_each(lane, &sampler->lanes)
		if (lane->set)
			sampler_settle(sampler, lane);
	sampler_explain(sampler, host_now());
	build_heap(sampler);
	sampler->stopped = true;
	sampler->fetched_until = UINT64_MAX;
}

static void sampler_destroy(struct source *source)
{
	struct sampler *sampler = container_of(source, struct sampler, source);

	perf_events_close(&sampler->events);
	vec_for_each(lane, &sampler->lanes) {
		buf_deinit(&lane->fetched);
		buf_deinit(&lane->giving);
	}
	vec_deinit(&sampler->lanes);
	vec_deinit(&sampler->heap);
	close_fd(&sampler->epoll);
	free(sampler);
}

static u16 number_of(const struct sampler *sampler, const struct perf_set *set)
{
	return (u16)(set - sampler->events.sets - 1);
}

static struct error *add_lanes(struct sampler *sampler, struct perf_set *set, bool lifecycle)
{
	struct ring_lane lane = {
		.set = set,
		.decoder = { .attr = &set->attr,
			     .event = perf_event_of(&set->attr),
			     .lifecycle = lifecycle,
			     .last_time = host_now() },
	};

	if (set->name) {
		lane.decoder.event.number = number_of(sampler, set);
		perf_put_event(&lane.decoder.event, set->name, 0, &sampler->lanes.at->fetched);
	}
	for (; (size_t)lane.decoder.cpu < set->cpus.len; lane.decoder.cpu++)
		if (!vec_push(&sampler->lanes, lane))
			return error_oom();
	return NULL;
}

struct cpu_lanes sampler_lanes_of(struct sampler *sampler, size_t cpu)
{
	struct cpu_lanes lanes = { 0 };

	for (size_t i = 1 + cpu; i < sampler->lanes.len; i += sampler->events.tracking.cpus.len)
		lanes.at[lanes.len++] = &sampler->lanes.at[i];
	return lanes;
}

struct error *sampler_watch_cpu(struct sampler *sampler, size_t cpu)
{
	struct epoll_event readable = { .events = EPOLLIN };
	struct cpu_lanes lanes = sampler_lanes_of(sampler, cpu);

	for (size_t i = 0; i < lanes.len; i++) {
		int fd = lanes.at[i]->set->cpus.at[cpu].fd;

		if (fd >= 0 && epoll_ctl(sampler->epoll, EPOLL_CTL_ADD, fd, &readable))
			return error_errno("cannot watch for samples");
	}
	return NULL;
}

static struct error *set_up(struct sampler *sampler, const struct sampler_options *options)
{
	struct error *err;

	sampler->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (sampler->epoll < 0)
		return error_errno("cannot watch for samples");
	if (!vec_push(&sampler->lanes, (struct ring_lane){ 0 }))
		return error_oom();
	err = perf_events_open(&sampler->events, options, &sampler->lanes.at->fetched);
	for_each_set(set, &sampler->events)
		err = err ?: add_lanes(sampler, set, options->lifecycle && !set->name);
	for (size_t cpu = 0; !err && cpu < sampler->events.tracking.cpus.len; cpu++)
		err = sampler_watch_cpu(sampler, cpu);
	sampler->drained_at = sampler->reviewed_at = host_now();
	return err;
}

struct error *sampler_create(const struct sampler_options *options, struct sampler **ret)
{
	static const struct source_ops ops = { .next = sampler_next,
					       .stop = sampler_stop,
					       .destroy = sampler_destroy };
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	struct error *err;

	if (!sampler)
		return error_oom();
	sampler->source = (struct source){ .ops = &ops, .fd = -1 };
	err = set_up(sampler, options);
	if (err)
		sampler_destroy(&sampler->source);
	else
		*ret = sampler;
	return err;
}

struct source *sampler_source(struct sampler *sampler)
{
	return &sampler->source;
}

struct error *sampler_start(struct sampler *sampler)
{
	struct error *err = NULL;

	sampler->started_at = host_now();
	for_each_sampling_set(set, &sampler->events)
		err = err ?: perf_set_switch(set, true);
	return err;
}

struct error *sampler_attach_program(struct sampler *sampler, int program)
{
	struct error *err = NULL;

	for_each_sampling_set(set, &sampler->events)
		if (set->attr.type != PERF_TYPE_TRACEPOINT)
			err = err ?: perf_set_attach_program(set, program);
	return err;
}

u32 sampler_tracepoints(struct sampler *sampler)
{
	u32 numbers = 0;

	for_each_sampling_set(set, &sampler->events)
		if (set->attr.type == PERF_TYPE_TRACEPOINT)
			numbers |= 1U << number_of(sampler, set);
	return numbers;
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll;
}
