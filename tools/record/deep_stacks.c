// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/deep_stacks.h"

#include <nsstatedump/abi.h>

#include "base/host_clock.h"
#include "base/vec.h"

/* Past this the pieces are left to overflow the kernel's buffer, which counts them. */
#define QUEUED_MAX ((size_t)32 << 20)

/* On one CPU, samples and their pieces come in the same order. */
struct cpu_pieces {
	struct record_queue queue;
	u64 last_sample; /* its time */
};

struct deep_stacks {
	struct source source;
	struct live_session *session;
	VEC(struct cpu_pieces) cpus;
	size_t queued;
	u64 fetched_until;
	u64 last_time;
	u64 lost; /* samples that lack their pieces */
	struct buf out;
};

static struct cpu_pieces *pieces_of(struct deep_stacks *deep, size_t cpu)
{
	while (deep->cpus.len <= cpu)
		if (!vec_push(&deep->cpus, (struct cpu_pieces){ 0 }))
			return NULL;
	return &deep->cpus.at[cpu];
}

static struct error *keep(struct deep_stacks *deep, const struct nsd_header *rec)
{
	struct cpu_pieces *cpu;

	if (rec->id == NSD_LOST)
		deep->lost += record_as(rec, nsd_lost)->count;
	if (rec->id != NSD_STACK_PIECE)
		return NULL;
	cpu = pieces_of(deep, record_as(rec, nsd_stack_piece)->cpu);
	if (!cpu)
		return error_oom();
	buf_add(&cpu->queue.buf, rec, rec->size);
	deep->queued += rec->size;
	return cpu->queue.buf.failed ? error_oom() : NULL;
}

struct error *deep_stacks_pump(struct deep_stacks *deep)
{
	u64 now = host_now();

	while (deep->queued < QUEUED_MAX) {
		struct error *err = live_fill(deep->session);
		const struct nsd_header *rec;

		if (err)
			return err;
		if (!live_peek(deep->session)) {
			deep->fetched_until = now;
			break;
		}
		err = live_take(deep->session, &rec) ?: keep(deep, rec);
		if (err)
			return err;
	}
	return NULL;
}

/* The next piece that was begun by @time, or NULL. */
static const struct nsd_stack_piece *take(struct deep_stacks *deep, struct cpu_pieces *cpu,
					  u64 time)
{
	const struct nsd_header *rec = record_queue_peek(&cpu->queue);

	if (!rec || record_as(rec, nsd_stack_piece)->since > time)
		return NULL;
	deep->queued -= rec->size;
	return record_as(record_queue_pop(&cpu->queue), nsd_stack_piece);
}

/* Returns the sample with its whole stack, or as it is. A sample's stack is its last span. */
static const struct nsd_header *lengthen(struct deep_stacks *deep, struct cpu_pieces *cpu,
					 const struct nsd_sample *sample)
{
	u32 start = sample->stack.size ? sample->stack.offset : sample->header.size;
	u64 time = sample->header.timestamp, previous = cpu->last_sample;
	const struct nsd_stack_piece *piece;
	struct buf *out = &deep->out;

	cpu->last_sample = time;
	out->len = 0;
	while ((piece = take(deep, cpu, time))) {
		u32 size = piece->header.size - piece->header.fixed_size;
		bool is_last = piece->offset + size == piece->stack_size;
		struct nsd_sample *longer;

		/* Its own sample was lost, or has gone ahead without it. */
		if (piece->header.timestamp < time || piece->tid != sample->tid ||
		    !sample->regs.size) {
			deep->lost += is_last && piece->since <= previous;
			continue;
		}
		if (!out->len && piece->offset <= sample->stack.size)
			buf_add(out, sample, start + piece->offset);
		if (out->len != start + piece->offset) {
			deep->lost += is_last;
			continue;
		}
		buf_add(out, (const char *)piece + piece->header.fixed_size, size);
		if (!is_last || out->failed)
			continue;
		longer = (void *)out->data;
		longer->header.size = (u32)out->len;
		longer->stack = (struct nsd_span){ .offset = start, .size = piece->stack_size };
		return &longer->header;
	}
	return &sample->header;
}

static struct error *finish(struct deep_stacks *deep, const struct nsd_header **rec)
{
	struct error *err = deep_stacks_pump(deep);

	deep->source.ended = !deep->lost;
	if (err || !deep->lost)
		return err;
	deep->out.len = 0;
	*rec = record_put_note(
		&deep->out, deep->last_time,
		"%llu samples of deep stacks are truncated, because the recorder fell behind; lower -F",
		deep->lost);
	deep->lost = 0;
	return *rec ? NULL : error_oom();
}

static struct error *deep_next(struct source *source, const struct nsd_header **rec)
{
	struct deep_stacks *deep = container_of(source, struct deep_stacks, source);
	struct error *err = source_next(source->inner, rec);
	const struct nsd_sample *sample;
	struct cpu_pieces *cpu;

	if (err)
		return err;
	if (!*rec && source->inner->ended)
		return finish(deep, rec);
	if (!*rec) {
		source->horizon = source->inner->horizon;
		deep->last_time = max(deep->last_time, source->horizon);
		return NULL;
	}
	deep->last_time = max(deep->last_time, (*rec)->timestamp);
	if ((*rec)->id != NSD_SAMPLE)
		return NULL;
	sample = record_as(*rec, nsd_sample);
	if (sample->header.timestamp >= deep->fetched_until)
		err = deep_stacks_pump(deep);
	if (err)
		return err;
	cpu = pieces_of(deep, sample->cpu);
	if (!cpu)
		return error_oom();
	*rec = lengthen(deep, cpu, sample);
	/* A task that moves among many CPUs must not leave a large buffer on each. */
	if (!cpu->queue.buf.len)
		buf_deinit(&cpu->queue.buf);
	return deep->out.failed ? error_oom() : NULL;
}

static void deep_destroy(struct source *source)
{
	struct deep_stacks *deep = container_of(source, struct deep_stacks, source);

	live_close(&deep->session);
	vec_for_each(cpu, &deep->cpus)
		buf_deinit(&cpu->queue.buf);
	vec_deinit(&deep->cpus);
	buf_deinit(&deep->out);
	free(deep);
}

struct error *deep_stacks_create(const struct live_source *live, struct source *samples,
				 struct deep_stacks **ret)
{
	static const struct source_ops ops = { .next = deep_next, .destroy = deep_destroy };
	struct deep_stacks *deep = calloc(1, sizeof(*deep));
	struct error *err;

	if (!deep)
		return error_oom();
	err = live->open(&deep->session) ?: live->copy_stacks(deep->session);
	if (err) {
		deep_destroy(&deep->source);
		return err;
	}
	deep->source = (struct source){ .ops = &ops, .fd = -1, .inner = samples };
	*ret = deep;
	return NULL;
}

struct source *deep_stacks_source(struct deep_stacks *deep)
{
	return &deep->source;
}

int deep_stacks_fd(const struct deep_stacks *deep)
{
	return deep->queued < QUEUED_MAX ? deep->session->fd : -1;
}
