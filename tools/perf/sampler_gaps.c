// SPDX-License-Identifier: LGPL-2.1-or-later
/* The times when a CPU is not sampled: ending them, counting them, and saying why. */
#include <errno.h>

#include "base/host_clock.h"
#include "perf/access.h"
#include "perf/sampler_internal.h"

#define REVIEW_PERIOD (40 * NSEC_PER_MSEC)
/* Well above the time that the recorder itself leaves between two drains. */
#define STALL (500 * NSEC_PER_MSEC)
/* After this time and as many periods, an event that works has given a sample. */
#define SILENCE NSEC_PER_SEC
#define SILENT_PERIODS 10

enum topic {
	TOPIC_NEW_CPU,
	TOPIC_CLOSED_CPU,
	TOPIC_STALL,
	TOPIC_FULL_RING,
	TOPIC_THROTTLE,
	TOPIC_SILENCE,
};

static bool is_news(struct sampler *sampler, enum topic topic)
{
	bool told = sampler->told >> topic & 1;

	sampler->told |= 1U << topic;
	return !told;
}

#define tell_once(sampler, topic, ...)     \
	((void)(is_news(sampler, topic) && \
		record_put_note(&(sampler)->lanes.at->fetched, host_now(), __VA_ARGS__)))

void sampler_settle(struct sampler *sampler, struct ring_lane *lane)
{
	struct perf_decoder *decoder = &lane->decoder;
	u64 lost;

	sampler_drain(sampler, lane);
	perf_decode_end_pause(decoder, host_now(), &lane->fetched);
	/* The kernel reports a loss with the next record, so not the last one. */
	lost = perf_set_lost(lane->set, (size_t)decoder->cpu);
	if (lost > decoder->lost)
		perf_decode_loss(decoder, lost - decoder->lost, host_now(), &lane->fetched);
	decoder->lost = 0;
}

/* It came online at some time after @since, and the count takes the earliest. */
static void open_cpu(struct sampler *sampler, size_t cpu, u64 since)
{
	struct error *err =
		perf_events_open_cpu(&sampler->events, cpu) ?: sampler_watch_cpu(sampler, cpu);
	struct cpu_lanes lanes = sampler_lanes_of(sampler, cpu);
	bool offline = err && err->code == ENODEV;

	for (size_t i = 0; i < lanes.len && !offline; i++) {
		struct ring_lane *lane = lanes.at[i];

		if (lane->set->running)
			perf_decode_gap(&lane->decoder, max(since, sampler->started_at), host_now(),
					&sampler->lanes.at->fetched);
		lane->decoder.last_time = host_now();
	}
	if (!err)
		tell_once(
			sampler, TOPIC_NEW_CPU,
			"CPU %zu came online; the time until such a CPU is sampled counts as lost samples",
			cpu);
	else if (!offline)
		tell_once(sampler, TOPIC_CLOSED_CPU, "CPU %zu came online, but is not sampled: %s",
			  cpu, err->message);
	error_free(err);
}

/* Asking interrupts a CPU, so one that has just written a record is not asked. */
static void review_cpu(struct sampler *sampler, size_t cpu, u64 now)
{
	struct cpu_lanes lanes = sampler_lanes_of(sampler, cpu);
	u64 heard = 0;

	for (size_t i = 0; i < lanes.len; i++)
		heard = max(heard, lanes.at[i]->decoder.last_time);
	if (heard + REVIEW_PERIOD / 4 > now)
		return;
	if (perf_events_cpu_works(&sampler->events, cpu)) {
		for (size_t i = 0; i < lanes.len; i++)
			if (lanes.at[i]->decoder.paused_at)
				perf_set_resume(lanes.at[i]->set, cpu);
		return;
	}
	for (size_t i = 0; i < lanes.len; i++)
		sampler_settle(sampler, lanes.at[i]);
	perf_events_close_cpu(&sampler->events, cpu);
	open_cpu(sampler, cpu, max(heard, sampler->reviewed_at));
}

static void review_cpus(struct sampler *sampler, u64 now)
{
	const struct perf_set *set = &sampler->events.tracking;
	long open = 0;

	for (size_t cpu = 0; cpu < set->cpus.len; cpu++) {
		if (set->cpus.at[cpu].fd >= 0)
			review_cpu(sampler, cpu, now);
		open += set->cpus.at[cpu].fd >= 0;
	}
	if ((size_t)open == set->cpus.len || open == sysconf(_SC_NPROCESSORS_ONLN))
		return;
	for (size_t cpu = 0; cpu < set->cpus.len; cpu++)
		if (set->cpus.at[cpu].fd < 0)
			open_cpu(sampler, cpu, sampler->reviewed_at);
}

static void explain_loss(struct sampler *sampler, const struct ring_lane *lane)
{
	/* Catching up can overflow a ring once more. */
	if (lane->decoder.lost_since < sampler->stall_ended + sampler->stall)
		tell_once(
			sampler, TOPIC_STALL,
			"the kernel's buffers overflowed while the recorder was held up for %.1f s",
			(double)sampler->stall / NSEC_PER_SEC);
	else if (sampler->events.small_rings)
		tell_once(
			sampler, TOPIC_FULL_RING,
			"the kernel's buffers overflowed, since little memory may be locked for them; "
			"raise 'ulimit -l'");
	else if (lane->set->name && lane->set->attr.freq)
		tell_once(sampler, TOPIC_FULL_RING,
			  "samples came faster than they could be saved; lower -F");
	else if (lane->set->name)
		tell_once(sampler, TOPIC_FULL_RING,
			  "samples of %s came faster than they could be saved; raise -c",
			  lane->set->name);
}

/* Far below the limit, a pause means only that a tick was late or that the CPU has none. */
static void explain_throttle(struct sampler *sampler, const struct perf_set *set)
{
	long highest = perf_setting("perf_event_max_sample_rate", INT32_MAX);

	if (!set->attr.freq)
		tell_once(sampler, TOPIC_THROTTLE,
			  "the kernel paused sampling %s at times, because "
			  "kernel.perf_event_max_sample_rate is %ld; raise that, or -c",
			  set->name, highest);
	else if ((long)set->attr.sample_freq > highest / 2)
		tell_once(
			sampler, TOPIC_THROTTLE,
			"the kernel paused sampling at times, because kernel.perf_event_max_sample_rate "
			"is %ld; raise that, or lower -F to %ld",
			highest, max(highest / 4, 1L));
}

/* A user's own tasks may all be asleep, but a clock samples a whole CPU even in idle. */
static void explain_silence(struct sampler *sampler, const struct perf_set *set, u64 now)
{
	if (!perf_is_clock(&set->attr) || !set->attr.freq || set->attr.exclude_hv ||
	    !sampler->started_at || sampler->events.own_tasks_only ||
	    now <= sampler->started_at + SILENCE + SILENT_PERIODS * NSEC_PER_SEC / set->frequency)
		return;
	vec_for_each(lane, &sampler->lanes)
		if (lane->set == set && lane->decoder.samples)
			return;
	tell_once(sampler, TOPIC_SILENCE,
		  "the kernel accepted the event %s, but takes no samples of it", set->name);
}

void sampler_explain(struct sampler *sampler, u64 now)
{
	if (now - sampler->drained_at > STALL) {
		sampler->stall = now - sampler->drained_at;
		sampler->stall_ended = now;
	}
	sampler->drained_at = now;
	vec_for_each(lane, &sampler->lanes) {
		if (lane->decoder.lost_since)
			explain_loss(sampler, lane);
		if (lane->decoder.throttled)
			explain_throttle(sampler, lane->set);
		lane->decoder.lost_since = 0;
		lane->decoder.throttled = false;
	}
	for_each_sampling_set(set, &sampler->events)
		explain_silence(sampler, set, now);
}

void sampler_review(struct sampler *sampler, u64 now)
{
	if (!sampler->events.own_tasks_only &&
	    (sampler->stopping || now - sampler->reviewed_at >= REVIEW_PERIOD)) {
		review_cpus(sampler, now);
		sampler->reviewed_at = now;
	}
	sampler_explain(sampler, now);
}
