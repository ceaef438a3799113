// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/ring_decoder.h"

#include "perf/event_names.h"

struct perf_event perf_event_of(const struct perf_event_attr *attr)
{
	return (struct perf_event){
		.period = attr->sample_period,
		.by_frequency = attr->freq,
		.sample_type = attr->sample_type,
		.sample_id_all = attr->sample_id_all,
		.regs_user = attr->sample_regs_user,
		.max_stack = attr->sample_max_stack,
	};
}

static void put_task_change(u32 type, const struct perf_task_change *change, u64 time,
			    struct buf *out)
{
	struct nsd_level level = { .vtid = change->task.tid, .vpid = change->task.pid };
	struct nsd_task task = { .tid = level.vtid,
				 .pid = level.vpid,
				 .uid = NSD_UID_UNKNOWN,
				 .flags = NSD_TASK_NO_START | NSD_TASK_NO_INNER,
				 .nr_levels = 1 };
	enum nsd_record_id id = type == PERF_RECORD_FORK ? NSD_FORK : NSD_EXIT;
	struct nsd_fork fork = { .creator_tid = change->parent.tid,
				 .creator_pid = change->parent.pid };
	size_t at;

	if (change->name) {
		id = change->is_exec ? NSD_EXEC : NSD_RENAME;
		memcpy(task.name, change->name, strnlen(change->name, NSD_COMM_LEN - 1));
	}
	at = record_begin(out, id);
	fork.task = record_add_task(out, at, &task, &level, time);
	if (id == NSD_FORK)
		record_end(out, at, &fork, time);
	else if (id == NSD_EXIT)
		record_end(out, at, &(struct nsd_exit){ .task = fork.task }, time);
	else if (id == NSD_EXEC)
		record_end(out, at, &(struct nsd_exec){ .task = fork.task }, time);
	else
		record_end(out, at, &(struct nsd_rename){ .task = fork.task }, time);
}

static void put_lost(const struct perf_decoder *decoder, u64 count, u64 since, u64 time,
		     struct buf *out)
{
	struct nsd_lost lost = {
		.count = count,
		.since = since,
		.kind = decoder->attr->mmap ? NSD_LOST_MAPPINGS : NSD_LOST_SAMPLES,
		.cpu = decoder->cpu,
	};

	record_put(out, NSD_LOST, &lost, time);
}

void perf_decode_loss(struct perf_decoder *decoder, u64 count, u64 time, struct buf *out)
{
	decoder->lost += count;
	decoder->lost_since = min(decoder->last_time, time);
	/* The record that ended a pause may be among them. */
	decoder->paused_at = 0;
	put_lost(decoder, count, decoder->lost_since, time, out);
}

/* The time between two samples, or 0 if there is no usual one. */
static u64 period_of(const struct perf_decoder *decoder)
{
	const struct perf_event_attr *attr = decoder->attr;

	if (attr->freq)
		return NSEC_PER_SEC / attr->sample_freq;
	return perf_is_clock(attr) ? attr->sample_period : 0;
}

/* Nobody knows how many mappings were made, but the record has them read again. */
void perf_decode_gap(const struct perf_decoder *decoder, u64 since, u64 time, struct buf *out)
{
	u64 period = period_of(decoder);

	put_lost(decoder, period ? (time - since) / period + 1 : 0, since, time, out);
}

/* The events of several tasks share a ring, and their pauses take in the time that they sleep. */
static void begin_pause(struct perf_decoder *decoder, u64 time)
{
	decoder->throttled |= !decoder->was_idle;
	if (!decoder->attr->inherit)
		decoder->paused_at = time;
}

/*
 * The kernel pauses an event that has fired too often since the last tick, until the next. An idle
 * CPU has no tick, so it is paused at any frequency, and work would soon have ended the pause.
 */
void perf_decode_end_pause(struct perf_decoder *decoder, u64 time, struct buf *out)
{
	struct nsd_sample idle = { .cpu = (u16)decoder->cpu,
				   .number = decoder->event.number,
				   .flags = NSD_SAMPLE_PAUSED };
	u64 since = decoder->paused_at, missed;

	decoder->paused_at = 0;
	if (!since || time <= since)
		return;
	idle.period = period_of(decoder);
	if (!idle.period)
		return put_lost(decoder, 0, since, time, out);
	missed = (time - since + idle.period / 2) / idle.period;
	if (!decoder->was_idle && missed)
		put_lost(decoder, missed, since, time, out);
	for (; decoder->was_idle && missed; missed--)
		record_put(out, NSD_SAMPLE, &idle, time);
}

static void decode_tracking(struct perf_decoder *decoder, struct perf_record rec, u64 time,
			    struct buf *out)
{
	struct perf_task_change change;
	struct perf_ksymbol symbol;
	struct perf_map map;

	switch (rec.type) {
	case RECORD_KSYMBOL:
		if (perf_parse_ksymbol(&rec, &symbol) && !symbol.is_removed)
			perf_put_ksymbol(&symbol, time, out);
		break;
	case PERF_RECORD_MMAP2:
		/* Another profiler's request can set the flag for a build id. Ours never has one. */
		rec.misc &= ~MISC_MMAP_BUILD_ID;
		if (!perf_parse_map(&rec, &map) || !map.is_code)
			break;
		if (!map.fixed.inode)
			map.fixed.file_offset = 0;
		perf_put_map(&map, time, out);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		/* The pid is 0 for a task outside our PID namespace. */
		if (!perf_parse_task_change(&rec, &change) || change.task.pid <= 0)
			break;
		if (change.is_exec)
			perf_put_exec_map(change.task.pid, time, out);
		if (decoder->lifecycle)
			put_task_change(rec.type, &change, time, out);
	}
}

/* Apart, so that a sample does not pay for this function's stack frame. */
__attribute__((noinline)) static void decode_other(struct perf_decoder *decoder,
						   struct perf_record rec, struct buf *out)
{
	u64 time = decoder->last_time, count;

	perf_record_time(&decoder->event, &rec, &time);
	if (rec.type == PERF_RECORD_LOST && perf_parse_lost(&rec, &count))
		perf_decode_loss(decoder, count, time, out);
	else if (rec.type == PERF_RECORD_THROTTLE)
		begin_pause(decoder, time);
	else if (rec.type == PERF_RECORD_UNTHROTTLE)
		perf_decode_end_pause(decoder, time, out);
	else if (decoder->attr->mmap)
		decode_tracking(decoder, rec, time, out);
	decoder->last_time = time;
}

void perf_decode(struct perf_decoder *decoder, const struct perf_event_header *rec, struct buf *out)
{
	const struct nsd_sample *sample;

	if (rec->type != PERF_RECORD_SAMPLE)
		return decode_other(decoder, perf_record_of(rec), out);
	sample = perf_decode_sample(&decoder->chains, &decoder->event, rec, (u32)decoder->cpu, out);
	if (!sample)
		return;
	decoder->last_time = sample->header.timestamp;
	decoder->was_idle = !sample->tid && perf_is_clock(decoder->attr);
	decoder->samples++;
}
