// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples and their call chains. */
#include "import/perf_data/convert.h"

#define WORD sizeof(u64)

struct deferred {
	size_t size;
	char chain[];
};

/* A chain under construction, in room that has been reserved. */
struct chain {
	u64 *at;
	size_t len;
	size_t nr_kernel;
	size_t walked; /* entries that count against the kernel's limit */
	bool is_cut;
	u64 cookie;
	bool is_deferred;
	bool of_guest;
};

void perf_convert_keep_deferred(struct perf_convert *convert, const struct perf_record *rec)
{
	struct cursor c = rec->body;
	u64 cookie = cursor_u64(&c), count = cursor_u64(&c);
	struct cursor chain = cursor_split(&c, count, WORD);
	struct deferred *deferred;

	if (c.overrun || table_get(&convert->deferred, cookie))
		return;
	deferred = malloc(sizeof(*deferred) + chain.left);
	if (!deferred || !table_put_ptr(&convert->deferred, cookie, deferred)) {
		free(deferred);
		convert->out->failed = true;
		return;
	}
	deferred->size = chain.left;
	memcpy(deferred->chain, chain.at, chain.left);
}

void perf_convert_drop_deferred(struct perf_convert *convert, const struct perf_record *rec)
{
	struct cursor c = rec->body;
	u64 cookie = cursor_u64(&c);

	free(table_get_ptr(&convert->deferred, cookie));
	table_remove(&convert->deferred, cookie);
}

static u64 context_of_mode(u16 misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_HYPERVISOR:
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return PERF_CONTEXT_GUEST;
	default:
		return PERF_CONTEXT_USER;
	}
}

/* Another machine's addresses would be named from this one's mappings, so they are left out. */
static inline void add_frame(struct chain *chain, u64 context, u64 address)
{
	if (context != PERF_CONTEXT_USER && context != PERF_CONTEXT_KERNEL) {
		chain->of_guest = true;
		return;
	}
	if (context == PERF_CONTEXT_KERNEL && chain->nr_kernel == chain->len)
		chain->nr_kernel++;
	chain->at[chain->len++] = address;
}

static bool is_context(u64 word)
{
	return word == PERF_CONTEXT_KERNEL || word == PERF_CONTEXT_USER ||
	       word == PERF_CONTEXT_HV || word == PERF_CONTEXT_GUEST ||
	       word == PERF_CONTEXT_GUEST_KERNEL || word == PERF_CONTEXT_GUEST_USER;
}

/* The user's frames come last. Among them, what looks like a marker is junk from the stack. */
static void add_frames(struct chain *chain, u64 context, struct cursor c)
{
	while (c.left) {
		bool may_switch = chain->len == chain->nr_kernel;
		u64 word = cursor_u64(&c);

		if (may_switch && word == CONTEXT_USER_DEFERRED) {
			chain->cookie = cursor_u64(&c);
			chain->is_deferred = true;
		} else if (may_switch && is_context(word)) {
			context = word;
		} else {
			chain->walked++;
			if (word < PERF_CONTEXT_MAX)
				add_frame(chain, context, word);
		}
	}
}

/* A file does not hold the kernel's setting. That is the default, unless some chain is longer. */
static bool reached_limit(struct perf_convert *convert, const struct perf_event *event,
			  size_t walked)
{
	convert->longest_chain = max(convert->longest_chain, walked);
	if (event->max_stack)
		return walked >= event->max_stack;
	return walked == PERF_MAX_STACK_DEPTH && walked == convert->longest_chain;
}

/* The processor's record of calls stands in for the user frames above the first. */
static void add_calls(struct chain *chain, struct cursor c)
{
	chain->len = min(chain->len, chain->nr_kernel + 1);
	while (c.left) {
		u64 from = cursor_u64(&c), to = cursor_u64(&c);

		cursor_u64(&c); /* flags */
		if (chain->len == chain->nr_kernel)
			add_frame(chain, PERF_CONTEXT_USER, to);
		/* Callers are return addresses, which are named by the byte before them. */
		add_frame(chain, PERF_CONTEXT_USER, from + 1);
	}
}

static bool build_chain(struct perf_convert *convert, const struct perf_record *rec,
			const struct perf_sample *sample, const struct perf_event *event,
			struct chain *chain)
{
	/* The sample's chain or calls and its own address, and then a deferred chain. */
	size_t room = rec->body.left + 2 * WORD + (convert->deferred.len ? UINT16_MAX : 0);
	u64 context = context_of_mode(rec->misc);
	const struct deferred *deferred;

	*chain = (struct chain){ .at = (void *)buf_reserve(convert->out, room) };
	if (!chain->at)
		return false;
	add_frames(chain, context, sample->chain);
	chain->is_cut = reached_limit(convert, event, chain->walked) && !sample->calls.left;
	/* For unwinding later, perf leaves the user's chain empty. */
	if (!chain->len && sample->ip)
		add_frame(chain, context, sample->ip);
	deferred = chain->is_deferred ? table_get_ptr(&convert->deferred, chain->cookie) : NULL;
	if (deferred) {
		chain->len = chain->nr_kernel;
		add_frames(chain, PERF_CONTEXT_USER,
			   (struct cursor){ .at = deferred->chain,
					    .left = deferred->size,
					    .swapped = rec->body.swapped });
	}
	if (sample->calls.left && !chain->of_guest)
		add_calls(chain, sample->calls);
	convert->tally.without_user_part += chain->is_deferred && !deferred;
	convert->tally.of_guests += chain->of_guest;
	return true;
}

static struct nsd_span add_regs(struct buf *out, size_t at, struct cursor regs)
{
	u64 words[64];
	size_t count = 0;

	while (regs.left)
		words[count++] = cursor_u64(&regs);
	return record_add_bytes(out, at, words, count * WORD);
}

static void put_sample(struct perf_convert *convert, const struct perf_record *rec,
		       const struct perf_sample *sample, const struct perf_event *event, u64 time)
{
	struct buf *out = convert->out;
	size_t at = record_begin(out, NSD_SAMPLE);
	struct nsd_sample fixed = {
		.tid = sample->tid,
		.pid = sample->pid,
		.period = sample->period,
		.cpu = (u16)min(sample->cpu, (u32)UINT16_MAX),
		.number = (u16)(event - convert->meta->events.at),
		.flags = sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 ? NSD_SAMPLE_REGS_32 : 0,
	};
	struct chain chain;

	if (build_chain(convert, rec, sample, event, &chain) && chain.len) {
		fixed.chain = (struct nsd_span){ .offset = (u32)(out->len - at),
						 .size = (u32)(chain.len * WORD) };
		fixed.nr_kernel = (u16)chain.nr_kernel;
		out->len += fixed.chain.size;
	}
	fixed.flags |=
		(chain.is_cut ? NSD_SAMPLE_CUT : 0) | (chain.of_guest ? NSD_SAMPLE_IN_GUEST : 0);
	if (sample->regs.left && !chain.of_guest) {
		fixed.regs = add_regs(out, at, sample->regs);
		if (sample->stack.left)
			fixed.stack =
				record_add_bytes(out, at, sample->stack.at, sample->stack.left);
	}
	record_end(out, at, &fixed, time);
}

/* As in perf, a sample that read counters counts once for each that has moved, by how far. */
static void put_counters(struct perf_convert *convert, const struct perf_record *rec,
			 struct perf_sample *sample, u64 time)
{
	for (size_t count = 0; sample->counters.left && count < PERF_MAX_GROUP; count++) {
		struct cursor c = cursor_split(&sample->counters, 1, sample->counter_size);
		const struct perf_event *event;
		u64 value = cursor_u64(&c), id, last;

		cursor_take(&c, 1, sample->counter_gap);
		id = cursor_u64(&c);
		event = perf_meta_event(convert->meta, id);
		if (!event) {
			convert->tally.stray++;
			continue;
		}
		/* An inherited counter has its parent's id, and a value of its own. */
		if (event->inherited)
			id ^= (u64)(u32)sample->tid << 40;
		last = table_get(&convert->counters, id);
		sample->period = value < last ? value : value - last;
		if (value && !table_put(&convert->counters, id, value))
			convert->out->failed = true;
		if (sample->period)
			put_sample(convert, rec, sample, event, time);
	}
	convert->tally.malformed += sample->counters.left != 0;
}

void perf_convert_sample(struct perf_convert *convert, const struct perf_record *rec, u64 time)
{
	const struct perf_event *event = perf_record_event(convert->meta, rec);
	struct perf_sample sample;

	if (!event) {
		convert->tally.stray++;
		return;
	}
	if (!perf_sample_parse(event, rec->body, &sample)) {
		convert->tally.malformed++;
		return;
	}
	tasks_sampled(&convert->tasks, time,
		      (struct task_ref){ .pid = sample.pid, .tid = sample.tid }, NULL,
		      sample.cgroup_id);
	if (sample.counters.left)
		put_counters(convert, rec, &sample, time);
	else
		put_sample(convert, rec, &sample, event, time);
}
