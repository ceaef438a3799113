// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/sample.h"

#define WORD sizeof(u64)

/* How many of the one-word @fields are in @type. */
static inline unsigned int words(u64 type, u64 fields)
{
	unsigned int count = 0;

	for (type &= fields; type; type &= type - 1)
		count++;
	return count;
}

static u64 word_from_start(struct cursor c, unsigned int skipped)
{
	cursor_take(&c, skipped, WORD);
	return cursor_u64(&c);
}

static u64 word_from_end(struct cursor c, unsigned int skipped)
{
	if (c.left < (skipped + 1) * WORD)
		return 0;
	cursor_take(&c, c.left - (skipped + 1) * WORD, 1);
	return cursor_u64(&c);
}

/* perf sees to it that all events of a file have their id at the same place. */
const struct perf_event *perf_record_event(const struct perf_meta *meta,
					   const struct perf_record *rec)
{
	const struct perf_event *first = meta->events.at, *event;
	u64 type = meta->events.len > 1 && meta->by_id.len ? first->sample_type : 0, id;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		type = 0;
	if (rec->type == PERF_RECORD_SAMPLE) {
		id = word_from_start(rec->body,
				     words(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
		event = perf_meta_event(meta, id);
		return event || id ? event : first;
	}
	if (!first->sample_id_all)
		return first;
	id = word_from_end(rec->body, words(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	event = perf_meta_event(meta, id);
	return event ? event : first;
}

bool perf_record_time(const struct perf_event *event, const struct perf_record *rec, u64 *time)
{
	const u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const u64 after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	if (!(event->sample_type & PERF_SAMPLE_TIME))
		return false;
	if (rec->type == PERF_RECORD_SAMPLE)
		*time = word_from_start(rec->body, words(event->sample_type, before));
	else if (event->sample_id_all)
		*time = word_from_end(rec->body, words(event->sample_type, after));
	else
		return false;
	/* perf inject marks "no time" with all ones, and perf record with zero. */
	if (*time == UINT64_MAX)
		*time = 0;
	return true;
}

static void take_counters(u64 format, struct cursor *c, struct perf_sample *sample)
{
	size_t times = WORD * words(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
						    PERF_FORMAT_TOTAL_TIME_RUNNING);
	u64 count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(c);
		cursor_take(c, 1, times);
	} else {
		sample->counter_gap = times;
	}
	sample->counter_size =
		WORD + sample->counter_gap + WORD * words(format, PERF_FORMAT_ID | FORMAT_LOST);
	sample->counters = cursor_split(c, count, sample->counter_size);
	if (!(format & PERF_FORMAT_ID))
		sample->counters.left = 0;
}

static void take_branches(u64 kinds, struct cursor *c, struct perf_sample *sample)
{
	u64 count = cursor_u64(c);

	if (kinds & BRANCH_HW_INDEX)
		cursor_u64(c);
	sample->calls = cursor_split(c, count, 3 * WORD);
	if (kinds & BRANCH_COUNTERS)
		cursor_take(c, count, WORD);
	if (!(kinds & PERF_SAMPLE_BRANCH_CALL_STACK))
		sample->calls.left = 0;
}

static struct cursor take_regs(u64 mask, struct cursor *c, u64 *abi)
{
	*abi = cursor_u64(c);
	return cursor_split(c, *abi ? (u64)__builtin_popcountll(mask) : 0, WORD);
}

static struct cursor take_stack(struct cursor *c)
{
	u64 size = cursor_u64(c);
	struct cursor stack = cursor_split(c, size, 1);

	if (size)
		stack.left = (size_t)min(cursor_u64(c), (u64)stack.left);
	return stack;
}

static void take_fixed(u64 type, struct cursor *c, struct perf_sample *sample)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(c);
	if (type & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(c);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (s32)cursor_u32(c);
		sample->tid = (s32)cursor_u32(c);
	}
	cursor_take(c,
		    words(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					PERF_SAMPLE_STREAM_ID),
		    WORD);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(c);
		cursor_u32(c);
	}
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(c);
}

/* This is the order in which the kernel writes them; its header's comment leaves the cgroup out. */
static u64 take_cgroup(const struct perf_event *event, struct cursor *c)
{
	u64 type = event->sample_type, abi;

	if (type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
		cursor_u64(c);
	cursor_take(c, words(type, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION), WORD);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(event->regs_intr, c, &abi);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		cursor_u64(c);
	return cursor_u64(c);
}

bool perf_sample_parse(const struct perf_event *event, struct cursor body,
		       struct perf_sample *sample)
{
	u64 type = event->sample_type, count;
	struct cursor *c = &body;

	*sample = (struct perf_sample){ .pid = -1, .tid = -1, .cpu = UINT32_MAX };
	sample->period = event->by_frequency ? 1 : event->period;
	take_fixed(type, c, sample);
	if (type & PERF_SAMPLE_READ)
		take_counters(event->read_format, c, sample);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		count = cursor_u64(c);
		sample->chain = cursor_split(c, count, WORD);
	}
	if (type & PERF_SAMPLE_RAW) {
		count = cursor_u32(c);
		cursor_take(c, count, 1);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(event->branch_sample_type, c, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->regs = take_regs(event->regs_user, c, &sample->regs_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->stack = take_stack(c);
	if (type & SAMPLE_CGROUP)
		sample->cgroup_id = take_cgroup(event, c);
	return !c->overrun;
}
