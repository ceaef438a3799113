// SPDX-License-Identifier: LGPL-2.1-or-later
/* Samples: their layout, call chains, registers and stacks. */
#include "perf/decode.h"

#define WORD sizeof(u64)

/* A chain under construction, in room that has been reserved. */
struct call_chain {
	u64 *at;
	size_t len;
	size_t nr_kernel;
	size_t walked; /* entries that count against the kernel's limit */
	bool is_cut;
	u64 cookie;
	bool is_deferred;
	bool of_guest;
};

static void take_counters(u64 format, struct cursor *c, struct perf_sample *sample)
{
	size_t times = WORD * perf_words(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
							 PERF_FORMAT_TOTAL_TIME_RUNNING);
	u64 count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(c);
		cursor_take(c, 1, times);
	} else {
		sample->counter_gap = times;
	}
	sample->counter_size = WORD + sample->counter_gap +
			       WORD * perf_words(format, PERF_FORMAT_ID | FORMAT_LOST);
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

static void take_fixed(u64 type, struct cursor *body, struct perf_sample *sample)
{
	const u64 skipped = PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	const u64 all = skipped | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	struct cursor fixed = cursor_split(body, perf_words(type, all), WORD), *c = &fixed;

	if (fixed.overrun)
		return;
	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(c);
	if (type & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(c);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (s32)cursor_u32(c);
		sample->tid = (s32)cursor_u32(c);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = cursor_u64(c);
	cursor_take(c, perf_words(type, skipped), WORD);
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
	cursor_take(c, perf_words(type, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION), WORD);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(event->regs_intr, c, &abi);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		cursor_u64(c);
	return cursor_u64(c);
}

static bool parse_sample(const struct perf_event *event, u64 type, const struct perf_record *rec,
			 struct perf_sample *sample)
{
	struct cursor body = rec->body, *c = &body;
	u64 count;

	*sample =
		(struct perf_sample){ .pid = -1, .tid = -1, .cpu = UINT32_MAX, .misc = rec->misc };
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

bool perf_parse_sample(const struct perf_event *event, const struct perf_record *rec,
		       struct perf_sample *sample)
{
	return parse_sample(event, event->sample_type, rec, sample);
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
static void accept_frames(struct call_chain *chain, u64 context, size_t count)
{
	if (context == PERF_CONTEXT_KERNEL && chain->nr_kernel == chain->len)
		chain->nr_kernel += count;
	if (context == PERF_CONTEXT_USER || context == PERF_CONTEXT_KERNEL)
		chain->len += count;
	else if (count)
		chain->of_guest = true;
}

static void add_frame(struct call_chain *chain, u64 context, u64 address)
{
	chain->at[chain->len] = address;
	accept_frames(chain, context, 1);
}

static bool is_context(u64 word)
{
	return word == PERF_CONTEXT_KERNEL || word == PERF_CONTEXT_USER ||
	       word == PERF_CONTEXT_HV || word == PERF_CONTEXT_GUEST ||
	       word == PERF_CONTEXT_GUEST_KERNEL || word == PERF_CONTEXT_GUEST_USER;
}

/* Takes addresses up to the next marker, which it returns, or else 0. */
static u64 add_addresses(struct call_chain *chain, u64 context, struct cursor *c)
{
	const char *at = c->at, *end = at + c->left;
	u64 *first = chain->at + chain->len, *to = first, marker = 0;

	while (at < end) {
		u64 word;

		memcpy(&word, at, WORD);
		if (c->swapped)
			word = __builtin_bswap64(word);
		at += WORD;
		if (word >= PERF_CONTEXT_MAX) {
			marker = word;
			break;
		}
		*to++ = word;
	}
	c->at = at;
	c->left = (size_t)(end - at);
	chain->walked += (size_t)(to - first);
	accept_frames(chain, context, (size_t)(to - first));
	return marker;
}

/* The user's frames come last. Among them, what looks like a marker is junk from the stack. */
static void add_frames(struct call_chain *chain, u64 context, struct cursor c)
{
	for (u64 marker; c.left && (marker = add_addresses(chain, context, &c));) {
		bool may_switch = chain->len == chain->nr_kernel;

		if (may_switch && is_context(marker)) {
			context = marker;
		} else if (may_switch && marker == CONTEXT_USER_DEFERRED) {
			chain->cookie = cursor_u64(&c);
			chain->is_deferred = true;
		} else {
			chain->walked++;
		}
	}
}

/* A file does not hold the kernel's setting. That is the default, unless some chain is longer. */
static bool reached_limit(struct perf_chains *chains, const struct perf_event *event, size_t walked)
{
	chains->longest = max(chains->longest, walked);
	if (event->max_stack)
		return walked >= event->max_stack;
	return walked == PERF_MAX_STACK_DEPTH && walked == chains->longest;
}

/* The processor's record of calls stands in for the user frames above the first. */
static void add_calls(struct call_chain *chain, struct cursor c)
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

static void build_chain(struct perf_chains *chains, const struct perf_event *event,
			const struct perf_sample *sample, struct call_chain *chain)
{
	u64 context = context_of_mode(sample->misc);
	const struct cursor *deferred;

	add_frames(chain, context, sample->chain);
	chain->is_cut = reached_limit(chains, event, chain->walked) && !sample->calls.left;
	/* For unwinding later, perf leaves the user's chain empty. */
	if (!chain->len && sample->ip)
		add_frame(chain, context, sample->ip);
	deferred = chain->is_deferred ? table_get_ptr(&chains->deferred, chain->cookie) : NULL;
	if (deferred) {
		chain->len = chain->nr_kernel;
		add_frames(chain, PERF_CONTEXT_USER, *deferred);
	} else if (chain->is_deferred) {
		chains->without_user_part++;
	}
	if (chain->of_guest)
		chains->of_guests++;
	else if (sample->calls.left)
		add_calls(chain, sample->calls);
}

static void add_user_state(const struct perf_sample *sample, struct nsd_sample fixed, size_t at,
			   struct buf *out)
{
	u64 *regs = (void *)(out->data + out->len);

	fixed.regs = record_add_bytes(out, at, sample->regs.at, sample->regs.left);
	for (size_t i = 0; sample->regs.swapped && i < sample->regs.left / WORD; i++)
		regs[i] = __builtin_bswap64(regs[i]);
	fixed.stack = record_add_bytes(out, at, sample->stack.at, sample->stack.left);
	record_end(out, at, &fixed, sample->time);
}

/* Built in place: this is most of a recording's own work. */
const struct nsd_sample *perf_put_sample(struct perf_chains *chains, const struct perf_event *event,
					 const struct perf_sample *sample, struct buf *out)
{
	/* All of the sample, its own address, and a deferred chain. */
	size_t room = sample->chain.left + sample->calls.left + sample->regs.left +
		      sample->stack.left + 3 * WORD + (chains->deferred.len ? UINT16_MAX : 0);
	struct nsd_sample *fixed = (void *)buf_reserve(out, sizeof(*fixed) + room);
	size_t at = out->len;
	struct call_chain chain;

	if (!fixed)
		return NULL;
	chain = (struct call_chain){ .at = (u64 *)(fixed + 1) };
	build_chain(chains, event, sample, &chain);
	*fixed = (struct nsd_sample){
		.header = { .id = NSD_SAMPLE,
			    .fixed_size = sizeof(*fixed),
			    .size = (u32)(sizeof(*fixed) + chain.len * WORD),
			    .timestamp = sample->time },
		.tid = sample->tid,
		.pid = sample->pid,
		.period = sample->period,
		.cpu = (u16)min(sample->cpu, (u32)UINT16_MAX),
		.number = event->number,
		.nr_kernel = (u16)chain.nr_kernel,
		.chain = { .offset = chain.len ? sizeof(*fixed) : 0,
			   .size = (u32)(chain.len * WORD) },
		.flags = (sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 ? NSD_SAMPLE_REGS_32 : 0) |
			 (chain.is_cut ? NSD_SAMPLE_CUT : 0) |
			 (chain.of_guest ? NSD_SAMPLE_IN_GUEST : 0),
	};
	out->len += fixed->header.size;
	/* A kernel thread has neither registers nor a stack to give. */
	if (sample->regs.left && !chain.of_guest)
		add_user_state(sample, *fixed, at, out);
	return fixed;
}

static const struct nsd_sample *decode_as(u64 type, struct perf_chains *chains,
					  const struct perf_event *event,
					  const struct perf_event_header *header, u32 cpu,
					  struct buf *out)
{
	struct perf_record rec = perf_record_of(header);
	struct perf_sample sample;

	if (!parse_sample(event, type, &rec, &sample))
		return NULL;
	sample.cpu = cpu;
	return perf_put_sample(chains, event, &sample, out);
}

/* With everything inlined and the layout a constant, the compiler drops the tests for its fields. */
__attribute__((flatten)) const struct nsd_sample *
perf_decode_sample(struct perf_chains *chains, const struct perf_event *event,
		   const struct perf_event_header *header, u32 cpu, struct buf *out)
{
	const u64 with_stack = PERF_USUAL_SAMPLE | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	if (event->sample_type == PERF_USUAL_SAMPLE)
		return decode_as(PERF_USUAL_SAMPLE, chains, event, header, cpu, out);
	if (event->sample_type == with_stack)
		return decode_as(with_stack, chains, event, header, cpu, out);
	return decode_as(event->sample_type, chains, event, header, cpu, out);
}
