// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/unwinder.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/host_clock.h"

#define QUEUED_PER_CPU ((size_t)8 << 20)
#define QUEUED_MIN ((size_t)16 << 20)
#define QUEUED_MAX ((size_t)256 << 20)
/* All that follows waits too, and would be lost with the recorder. */
#define LONGEST_WAIT (5 * NSEC_PER_SEC)

/* A sample's process, as it was when the sample was taken. */
struct sample_origin {
	struct unwinder_stage *stage;
	struct process_view view;
	struct mapping *awaited; /* whose table the last attempt lacked; NULL for its runtime */
};

struct waiting_record {
	STAILQ_ENTRY(waiting_record) link;
	struct sample_origin from; /* its space is NULL unless the record waits to be unwound */
	u64 since;
	struct nsd_header rec;
};

static bool find_rule(void *context, struct mapping *base, u64 address,
		      const struct unwind_rule **rule)
{
	struct recorded_mapping *mapping = container_of(base, struct recorded_mapping, base);
	struct sample_origin *from = context;

	if (!mapping->table &&
	    !runtimes_find_table(&from->stage->tracker->runtimes, &from->view, base)) {
		from->awaited = base;
		return false;
	}
	*rule = mapping->table ? unwind_table_find(mapping->table, &base->place, address) : NULL;
	return true;
}

/* Asks for the file of every word that could be a code address. */
static void need_words(const struct sample_origin *from, const u64 *words, size_t count)
{
	const struct address_space *space = from->view.space;
	u64 start, size = space_find_unsampled(space, &from->stage->tracker->files, &start);

	for (size_t i = 0; size && i < count; i++) {
		struct mapping *mapping =
			words[i] - start < size ? address_space_find(space, words[i]) : NULL;

		if (mapping)
			mapping_need(mapping, &from->stage->tracker->files, &from->view.origin,
				     from->view.time);
	}
}

/* How much of the kernel's chain to keep. A false return address is some word of the stack. */
static size_t plausible_length(const struct sample_origin *from, const struct nsd_sample *sample)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	size_t all = sample->chain.size / sizeof(u64), kept = min(all, sample->nr_kernel + 1UL);

	while (kept < all && from->view.space && address_space_find(from->view.space, chain[kept]))
		kept++;
	return kept;
}

/* Makes @stage->out a sample with these @flags, and with @count frames or else the kernel's chain. */
static const struct nsd_header *put_sample(struct sample_origin *from,
					   const struct nsd_sample *sample, size_t count, u16 flags)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	size_t kept = count ? sample->nr_kernel : plausible_length(from, sample);
	struct unwinder_stage *stage = from->stage;
	size_t size = (kept + count) * sizeof(u64);
	struct nsd_sample *out;
	u64 *to;

	stage->out.len = 0;
	out = (void *)buf_reserve(&stage->out, sizeof(*out) + size);
	if (!out)
		return NULL;
	*out = *sample;
	out->header.size = (u32)(sizeof(*out) + size);
	out->flags |= flags;
	if (count || size < sample->chain.size)
		out->flags &= ~NSD_SAMPLE_CUT;
	out->chain = (struct nsd_span){ .offset = size ? sizeof(*out) : 0, .size = (u32)size };
	out->regs = out->stack = (struct nsd_span){ 0 };
	to = mempcpy(out + 1, chain, kept * sizeof(u64));
	if (flags & NSD_SAMPLE_RUNTIME)
		memcpy(to, stage->chain.entries, count * sizeof(u64));
	else
		for (size_t i = 0; i < count; i++)
			to[i] = stage->frames[i].address + (i && !stage->frames[i].is_return);
	if (!count)
		need_words(from, chain + sample->nr_kernel, kept - sample->nr_kernel);
	return &out->header;
}

/* Has the process's runtime, if any, fill in @stage->chain. */
static enum runtime_outcome weave(struct sample_origin *from, const struct runtime_sample *sample)
{
	struct unwinder_stage *stage = from->stage;
	struct runtime_process *process;
	enum runtime_outcome outcome;

	/* The stack may have led through a runtime whose file has no likely name. */
	runtimes_search(&stage->tracker->runtimes, &from->view);
	process = from->view.search ? &from->view.search->process : NULL;
	if (!process || !process->runtime)
		return RUNTIME_NATIVE;
	stage->chain.count = 0;
	stage->chain.is_truncated = sample->end != UNWIND_OUTERMOST;
	/* The runtime may unwind further, and come to a table that is not ready. */
	from->awaited = NULL;
	outcome = process->runtime->weave(process, sample, &stage->chain);
	if (outcome == RUNTIME_WOVEN && !stage->chain.count)
		return RUNTIME_NATIVE;
	if ((outcome == RUNTIME_WAIT && !sample->may_wait) ||
	    (outcome == RUNTIME_WOVEN && !frame_teller_keep(&stage->teller, &stage->chain)))
		return RUNTIME_LOST;
	return outcome;
}

/* NULL if it must wait for its runtime, or without memory. */
static const struct nsd_header *put_unwound(struct sample_origin *from,
					    const struct runtime_sample *unwound)
{
	enum runtime_outcome outcome = weave(from, unwound);
	u16 flags = outcome == RUNTIME_LOST ? NSD_SAMPLE_RUNTIME_LOST : 0;
	const struct runtime_chain *chain = &from->stage->chain;
	const struct nsd_sample *sample = unwound->record;
	size_t count = unwound->count;

	if (outcome == RUNTIME_WAIT)
		return NULL;
	if (outcome == RUNTIME_WOVEN)
		return put_sample(from, sample, chain->count,
				  NSD_SAMPLE_UNWOUND | NSD_SAMPLE_RUNTIME |
					  (chain->is_truncated ? NSD_SAMPLE_TRUNCATED : 0));
	if (unwound->end == UNWIND_NOT_READY) {
		from->stage->degraded++;
		return put_sample(from, sample, 0, flags | NSD_SAMPLE_DEGRADED);
	}
	if (unwound->end == UNWIND_OUTERMOST)
		return put_sample(from, sample, count, flags | NSD_SAMPLE_UNWOUND);
	/* Frame pointers may get further than no table at all. Against a rule, they skip a caller. */
	if (count <= 1 && (unwound->end != UNWIND_NO_CALLER || !unwound->input->fp_count))
		return put_sample(from, sample, 0, flags);
	return put_sample(from, sample, count, flags | NSD_SAMPLE_UNWOUND | NSD_SAMPLE_TRUNCATED);
}

/* NULL if it must wait, or without memory. */
static const struct nsd_header *unwind_sample(struct sample_origin *from,
					      const struct nsd_sample *sample, bool may_wait)
{
	struct unwinder_stage *stage = from->stage;
	struct unwind_input input = {
		.arch = stage->arch,
		.regs_mask = stage->regs_mask,
		.regs = record_bytes(sample, sample->regs),
		.stack = { .at = record_bytes(sample, sample->stack), .len = sample->stack.size },
		.in_kernel = sample->nr_kernel,
		.fp_chain = (const u64 *)record_bytes(sample, sample->chain) + sample->nr_kernel,
		.fp_count = sample->chain.size / sizeof(u64) - sample->nr_kernel,
		.space = from->view.space,
		.find_rule = find_rule,
		.context = from,
		.cache = &stage->cache,
	};
	struct runtime_sample unwound = { .record = sample,
					  .input = &input,
					  .frames = stage->frames,
					  .end = UNWIND_NO_RULE,
					  .may_wait = may_wait };

	from->awaited = runtimes_search(&stage->tracker->runtimes, &from->view);
	if (from->awaited && may_wait)
		return NULL;
	if (from->view.space && stage->arch && !(sample->flags & NSD_SAMPLE_REGS_32) &&
	    unwind_can_start(stage->arch, stage->regs_mask, sample->regs.size))
		unwound.end = unwind(&input, stage->frames, UNWINDER_FRAMES, &unwound.count);
	return unwound.end == UNWIND_NOT_READY && may_wait ? NULL : put_unwound(from, &unwound);
}

/* Whether another attempt at a waiting sample would get further. */
static bool is_worth_trying(const struct sample_origin *from)
{
	const struct unwind_table *table;

	if (!from->awaited)
		return !from->view.search->process.is_awaited;
	return files_find_table(&from->stage->tracker->files, from->awaited->file_id, &table);
}

static struct waiting_record *copy_record(struct unwinder_stage *stage,
					  const struct nsd_header *rec)
{
	struct waiting_record *copy = malloc(offsetof(struct waiting_record, rec) + rec->size);

	if (!copy)
		return NULL;
	copy->from = (struct sample_origin){ 0 };
	memcpy(&copy->rec, rec, rec->size);
	stage->queued_bytes += rec->size;
	return copy;
}

static void free_record(struct unwinder_stage *stage, struct waiting_record *record)
{
	stage->queued_bytes -= record->rec.size;
	process_view_put(&record->from.view);
	free(record);
}

/* @from is NULL for a record that is ready. */
static bool enqueue(struct unwinder_stage *stage, const struct nsd_header *rec,
		    const struct sample_origin *from)
{
	struct waiting_record *queued = copy_record(stage, rec);

	if (!queued)
		return false;
	if (from) {
		queued->from = *from;
		queued->since = host_now();
		process_view_get(&queued->from.view);
	}
	STAILQ_INSERT_TAIL(&stage->queue, queued, link);
	return true;
}

static void drop_first(struct unwinder_stage *stage)
{
	struct waiting_record *first = STAILQ_FIRST(&stage->queue);

	STAILQ_REMOVE_HEAD(&stage->queue, link);
	free_record(stage, first);
}

/*
 * The runtime of @first is asked only once a sample has its tables. The samples that waited for the
 * same ones ask now too: one question at a time would be slower than they come.
 */
static void retry_followers(struct unwinder_stage *stage, struct waiting_record *first)
{
	for (struct waiting_record *last = first, *it; (it = STAILQ_NEXT(last, link));
	     last = STAILQ_NEXT(last, link)) {
		const struct nsd_header *rec;
		struct waiting_record *done;

		if (it->from.view.search != first->from.view.search || !it->from.awaited ||
		    !is_worth_trying(&it->from))
			continue;
		rec = unwind_sample(&it->from, record_as(&it->rec, nsd_sample), true);
		done = rec ? copy_record(stage, rec) : NULL;
		stage->out.failed |= rec && !done;
		if (!done)
			continue;
		STAILQ_INSERT_AFTER(&stage->queue, it, done, link);
		STAILQ_NEXT(last, link) = done;
		free_record(stage, it);
	}
}

/* The first of the queue, if it can go on. */
static const struct nsd_header *dequeue(struct unwinder_stage *stage)
{
	struct waiting_record *first = STAILQ_FIRST(&stage->queue);
	const struct nsd_header *rec;

	if (!first)
		return NULL;
	if (first->from.view.space) {
		bool may_wait = !stage->hurried && stage->queued_bytes < stage->queued_max &&
				host_now() - first->since < LONGEST_WAIT;
		bool lacked_table = first->from.awaited;

		if (may_wait && !is_worth_trying(&first->from))
			return NULL;
		rec = unwind_sample(&first->from, record_as(&first->rec, nsd_sample), may_wait);
		if (!rec && lacked_table && !first->from.awaited && !stage->out.failed)
			retry_followers(stage, first);
	} else {
		stage->out.len = 0;
		buf_add(&stage->out, &first->rec, first->rec.size);
		rec = stage->out.failed ? NULL : (const void *)stage->out.data;
	}
	if (rec)
		drop_first(stage);
	return rec;
}

/* Leaves *@rec as it is, or unwound, if it can go on at once. Otherwise it is queued. */
static bool take(struct unwinder_stage *stage, const struct nsd_header **rec)
{
	const struct nsd_sample *sample = record_as(*rec, nsd_sample);
	const struct nsd_header *ready = *rec;
	struct sample_origin from = { .stage = stage };

	if (ready->id == NSD_SAMPLE_EVENT)
		stage->regs_mask = record_as(ready, nsd_sample_event)->regs_mask;
	if (ready->id == NSD_SAMPLE && (sample->regs.size || sample->stack.size ||
					sample->chain.size / sizeof(u64) > sample->nr_kernel)) {
		struct recorded_process *process = stage->tracker->sampled;

		if (process && process->pid == sample->pid)
			from.view = process_view_of(&stage->tracker->runtimes, process,
						    ready->timestamp);
		ready = unwind_sample(&from, sample, !stage->hurried);
	}
	*rec = STAILQ_EMPTY(&stage->queue) ? ready : NULL;
	if (*rec || stage->out.failed)
		return *rec;
	/* Its process may be gone by the time that one table leads to the next file. */
	if (!ready)
		need_words(&from, record_bytes(sample, sample->stack),
			   sample->stack.size / sizeof(u64));
	return enqueue(stage, ready ?: &sample->header, ready ? NULL : &from);
}

static struct error *unwinder_next(struct source *source, const struct nsd_header **rec)
{
	struct unwinder_stage *stage = container_of(source, struct unwinder_stage, source);
	struct source *input = &stage->tracker->source;
	const struct waiting_record *first;

	while (!(*rec = dequeue(stage)) && !stage->out.failed) {
		struct error *err = source_next(input, rec);

		if (err)
			return err;
		if (!*rec)
			break;
		if (!take(stage, rec))
			return error_oom();
		if (*rec)
			return NULL;
	}
	first = STAILQ_FIRST(&stage->queue);
	source->horizon = first ? first->rec.timestamp : input->horizon;
	source->ended = input->ended && !first && !*rec;
	return stage->out.failed ? error_oom() : NULL;
}

void unwinder_keep_files(struct unwinder_stage *stage)
{
	for (const struct waiting_record *it = STAILQ_FIRST(&stage->queue); it;
	     it = STAILQ_NEXT(it, link))
		space_keep_files(it->from.view.space, &stage->tracker->files);
}

void unwinder_init(struct unwinder_stage *stage, struct process_tracker *tracker)
{
	static const struct source_ops ops = { .next = unwinder_next };
	size_t room = QUEUED_PER_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	struct utsname machine;

	uname(&machine);
	stage->source = (struct source){ .ops = &ops, .fd = -1 };
	stage->tracker = tracker;
	stage->queued_max = room < QUEUED_MIN ? QUEUED_MIN : min(room, QUEUED_MAX);
	stage->arch = unwind_arch_find(machine.machine);
	STAILQ_INIT(&stage->queue);
	frame_teller_init(&stage->teller, &stage->source);
}

void unwinder_deinit(struct unwinder_stage *stage)
{
	while (!STAILQ_EMPTY(&stage->queue))
		drop_first(stage);
	frame_teller_deinit(&stage->teller);
	buf_deinit(&stage->out);
}
