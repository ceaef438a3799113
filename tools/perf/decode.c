// SPDX-License-Identifier: LGPL-2.1-or-later
#include "perf/decode.h"

#include <string.h>
#include <sys/sysmacros.h>

/* The layouts of <linux/perf_event.h>, for our sample types. */
struct raw_sample {
	struct perf_event_header header;
	u64 ip;
	s32 pid, tid;
	u64 time, period, nr;
	u64 words[];
};

struct raw_mmap2 {
	struct perf_event_header header;
	s32 pid, tid;
	u64 start, length, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 prot, flags;
	char path[];
};

struct raw_comm {
	struct perf_event_header header;
	s32 pid, tid;
	char name[];
};

struct raw_task {
	struct perf_event_header header;
	s32 pid, ppid, tid, ptid;
};

struct raw_ksymbol {
	struct perf_event_header header;
	u64 start;
	u32 length;
	u16 type, flags;
	char name[];
};

struct raw_lost {
	struct perf_event_header header;
	u64 id, count;
};

/* @chain has room for one more than the raw words. */
static size_t take_chain(const struct perf_decoder *decoder, const struct raw_sample *raw,
			 u64 *chain, struct nsd_sample *sample)
{
	u16 mode = raw->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode != PERF_RECORD_MISC_USER;
	size_t len = 0, walked = 0;

	/* Its addresses would be named from this machine's code. */
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		sample->flags |= NSD_SAMPLE_IN_GUEST;
		return 0;
	}
	for (const u64 *word = raw->words; word < raw->words + raw->nr; word++) {
		/* Among the user's frames, what looks like a marker is junk from the stack. */
		if (len == sample->nr_kernel &&
		    (*word == (u64)PERF_CONTEXT_KERNEL || *word == (u64)PERF_CONTEXT_USER)) {
			in_kernel = *word == (u64)PERF_CONTEXT_KERNEL;
			continue;
		}
		walked++;
		if (*word >= (u64)PERF_CONTEXT_MAX)
			continue;
		chain[len++] = *word;
		sample->nr_kernel += in_kernel;
	}
	if (walked >= decoder->attr->sample_max_stack)
		sample->flags |= NSD_SAMPLE_CUT;
	if (!len) {
		chain[len++] = raw->ip;
		sample->nr_kernel = mode != PERF_RECORD_MISC_USER;
	}
	return len;
}

/* A kernel thread has neither registers nor a stack to give. */
static void add_user_state(const struct perf_decoder *decoder, const u64 *words,
			   struct nsd_sample *sample, struct buf *out, size_t at)
{
	size_t nr_regs = (size_t)__builtin_popcountll(decoder->attr->sample_regs_user);
	u64 abi = *words++, room;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= NSD_SAMPLE_REGS_32;
	sample->regs = record_add_bytes(out, at, words, nr_regs * sizeof(u64));
	words += nr_regs;
	room = *words++;
	if (room)
		sample->stack =
			record_add_bytes(out, at, words, min(room, words[room / sizeof(u64)]));
}

/* Built in place: this is most of a recording's own work. */
static void put_sample(struct perf_decoder *decoder, const struct raw_sample *raw, struct buf *out)
{
	struct nsd_sample *sample = (void *)buf_reserve(out, sizeof(*sample) + raw->header.size);
	size_t at = out->len;

	if (!sample)
		return;
	*sample = (struct nsd_sample){
		.header = { .id = NSD_SAMPLE,
			    .fixed_size = sizeof(*sample),
			    .timestamp = raw->time },
		.tid = raw->tid,
		.pid = raw->pid,
		.period = raw->period,
		.cpu = (u16)decoder->cpu,
		.chain.offset = sizeof(*sample),
	};
	sample->chain.size =
		(u32)(take_chain(decoder, raw, (u64 *)(sample + 1), sample) * sizeof(u64));
	sample->header.size = sizeof(*sample) + sample->chain.size;
	out->len += sample->header.size;
	decoder->last_time = raw->time;
	decoder->was_idle = !raw->tid;
	decoder->samples++;
	if (decoder->attr->sample_stack_user && !(sample->flags & NSD_SAMPLE_IN_GUEST)) {
		struct nsd_sample fixed = *sample;

		add_user_state(decoder, raw->words + raw->nr, &fixed, out, at);
		record_end(out, at, &fixed, raw->time);
	}
}

/* Another profiler's request can set the flag for a build id here. Ours never has one. */
static void put_map(const struct raw_mmap2 *raw, u64 time, struct buf *out)
{
	struct nsd_map map = {
		.pid = raw->pid,
		.start = raw->start,
		.length = raw->length,
		.file_offset = raw->inode ? raw->offset : 0,
		.device = makedev(raw->major, raw->minor),
		.inode = raw->inode,
	};
	size_t at = record_begin(out, NSD_MAP);

	map.path = record_add_text(out, at, raw->path);
	record_end(out, at, &map, time);
}

static struct nsd_span add_task(struct buf *out, size_t at, struct nsd_task task, u64 time)
{
	struct nsd_level level = { .vtid = task.tid, .vpid = task.pid, .vppid = task.ppid };

	task.uid = NSD_UID_UNKNOWN;
	task.flags = NSD_TASK_NO_START | NSD_TASK_NO_INNER;
	task.nr_levels = 1;
	return record_add_task(out, at, &task, &level, time);
}

static void put_comm(const struct raw_comm *raw, u64 time, struct buf *out)
{
	bool exec = raw->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct nsd_task task = { .tid = raw->tid, .pid = raw->pid };
	size_t at = record_begin(out, exec ? NSD_EXEC : NSD_RENAME);
	struct nsd_span span;

	memcpy(task.name, raw->name, strnlen(raw->name, NSD_COMM_LEN - 1));
	span = add_task(out, at, task, time);
	if (exec)
		record_end(out, at, &(struct nsd_exec){ .task = span }, time);
	else
		record_end(out, at, &(struct nsd_rename){ .task = span }, time);
}

static void put_birth_or_exit(const struct raw_task *raw, u64 time, struct buf *out)
{
	bool birth = raw->header.type == PERF_RECORD_FORK;
	size_t at = record_begin(out, birth ? NSD_FORK : NSD_EXIT);
	struct nsd_span span =
		add_task(out, at, (struct nsd_task){ .tid = raw->tid, .pid = raw->pid }, time);
	struct nsd_fork fork = { .task = span, .creator_tid = raw->ptid, .creator_pid = raw->ppid };

	if (birth)
		record_end(out, at, &fork, time);
	else
		record_end(out, at, &(struct nsd_exit){ .task = span }, time);
}

static void put_kernel_symbol(const struct raw_ksymbol *raw, u64 time, struct buf *out)
{
	struct nsd_kernel_symbol symbol = { .start = raw->start,
					    .length = raw->length,
					    .since = time };
	size_t at = record_begin(out, NSD_KERNEL_SYMBOL);

	symbol.name = record_add_text(out, at, raw->name);
	symbol.module =
		record_add_text(out, at, raw->type == PERF_RECORD_KSYMBOL_TYPE_BPF ? "bpf" : "");
	record_end(out, at, &symbol, time);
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

static u64 period_of(const struct perf_decoder *decoder)
{
	return NSEC_PER_SEC / decoder->attr->sample_freq;
}

/* Nobody knows how many mappings were made, but the record has them read again. */
void perf_decode_gap(const struct perf_decoder *decoder, u64 since, u64 time, struct buf *out)
{
	put_lost(decoder, decoder->attr->mmap ? 0 : (time - since) / period_of(decoder) + 1, since,
		 time, out);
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
	struct nsd_sample idle = { .cpu = (u16)decoder->cpu, .flags = NSD_SAMPLE_PAUSED };
	u64 since = decoder->paused_at, missed;

	decoder->paused_at = 0;
	if (!since || time <= since)
		return;
	idle.period = period_of(decoder);
	missed = (time - since + idle.period / 2) / idle.period;
	if (!decoder->was_idle && missed)
		put_lost(decoder, missed, since, time, out);
	for (; decoder->was_idle && missed; missed--)
		record_put(out, NSD_SAMPLE, &idle, time);
}

static void decode_tracking(struct perf_decoder *decoder, const struct perf_event_header *rec,
			    u64 time, struct buf *out)
{
	const struct raw_ksymbol *ksymbol = (const void *)rec;
	const struct raw_task *task = (const void *)rec;

	if (rec->type == PERF_RECORD_KSYMBOL) {
		if (!(ksymbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
			put_kernel_symbol(ksymbol, time, out);
		return;
	}
	/* The rest start with a pid, which is 0 for a task outside our PID namespace. */
	if (task->pid <= 0)
		return;
	if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC)
		record_put(out, NSD_MAP,
			   &(struct nsd_map){ .pid = task->pid, .flags = NSD_MAP_EXEC }, time);
	if (rec->type == PERF_RECORD_MMAP2)
		put_map((const void *)rec, time, out);
	else if (rec->type == PERF_RECORD_COMM && decoder->lifecycle)
		put_comm((const void *)rec, time, out);
	else if ((rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT) &&
		 decoder->lifecycle)
		put_birth_or_exit(task, time, out);
}

void perf_decode(struct perf_decoder *decoder, const struct perf_event_header *rec, struct buf *out)
{
	/* Every record but a sample ends with its time. */
	u64 time = ((const u64 *)(const void *)rec)[rec->size / sizeof(u64) - 1];

	if (rec->type == PERF_RECORD_SAMPLE) {
		put_sample(decoder, (const void *)rec, out);
		return;
	}
	if (rec->type == PERF_RECORD_LOST)
		perf_decode_loss(decoder, ((const struct raw_lost *)(const void *)rec)->count, time,
				 out);
	else if (rec->type == PERF_RECORD_THROTTLE)
		begin_pause(decoder, time);
	else if (rec->type == PERF_RECORD_UNTHROTTLE)
		perf_decode_end_pause(decoder, time, out);
	else if (decoder->attr->mmap)
		decode_tracking(decoder, rec, time, out);
	decoder->last_time = time;
}
