// SPDX-License-Identifier: GPL-2.0-or-later
/* From a sample to a trace: the work that is done for every sample. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/hash.h"
#include "capture/record.h"
#include "profile/builder.h"

#define SPOOL "the temporary file for stacks that wait to be unwound (TMPDIR names its place)"

/* Returns the location's index plus 1, or 0 without memory. */
static u64 add_location(struct profile_builder *builder, struct table *table, u64 key,
			struct location location)
{
	if (builder->locations.len == PROFILE_NONE || !vec_push(&builder->locations, location) ||
	    !table_put(table, key, builder->locations.len))
		return 0;
	return builder->locations.len;
}

static bool push(struct profile_builder *builder, u64 number)
{
	if (builder->depth < MAX_DEPTH)
		builder->trace->locations[builder->depth++] = (u32)number - 1;
	else
		builder->trace->cut |= CUT_IN_UNWINDING;
	return number;
}

/* When more of a JIT map arrives, an address may come to mean other code. */
static void update_epoch(const struct profile_builder *builder, struct tracked_mapping *mapping,
			 u64 time)
{
	const struct stored_file *map = store_find(&builder->finder.store, mapping->base.jit_id);
	size_t epoch = map ? stored_pieces_at(map, time) : 0;

	if (epoch == mapping->epoch)
		return;
	mapping->epoch = epoch;
	table_deinit(&mapping->locations[0]);
	table_deinit(&mapping->locations[1]);
}

bool builder_push_user(struct profile_builder *builder, const struct sample_context *context,
		       u64 address, bool is_return)
{
	struct tracked_mapping *mapping = maps_at(context->space, address - is_return);
	struct table *table = mapping ? &mapping->locations[is_return] : &builder->stray_locations;
	const struct task *leader = mapping ? context->state->task->leader : NULL;
	u64 key = address, number;

	if (mapping && mapping->base.anonymous && mapping->base.jit_id)
		update_epoch(builder, mapping, context->time);
	/* After a fork, each side can put its own code there. */
	if (mapping && mapping->base.anonymous && task_pid(leader) != mapping->pid)
		key = hash_bytes(&address, sizeof(address), (uintptr_t)leader);
	number = table_get(table, key);
	if (number)
		return push(builder, number);
	if (mapping && !mapping->state)
		mapping->state = context->state;
	return push(builder, add_location(builder, table, key,
					  (struct location){ .address = address,
							     .mapping = mapping,
							     .leader = leader,
							     .time = context->time,
							     .is_return = is_return }));
}

static bool push_kernel(struct profile_builder *builder, u64 address, bool is_return)
{
	struct table *table = &builder->kernel_locations[is_return];
	struct location location = { .address = address,
				     .first_time = TIME_MAX,
				     .kind = LOCATION_KERNEL,
				     .is_return = is_return,
				     .in_kernel = true };

	return push(builder,
		    table_get(table, address) ?: add_location(builder, table, address, location));
}

struct error *builder_add_frame(struct profile_builder *builder, const struct nsd_frame *frame)
{
	struct location location = {
		.address = frame->address,
		.function = builder_text(builder, record_text(frame, frame->function)),
		.path = builder_text(builder, record_text(frame, frame->path)),
		.kind = LOCATION_NAMED,
	};

	if (!location.function || !location.path ||
	    !add_location(builder, &builder->named_locations, frame->frame_id, location))
		return error_oom();
	return NULL;
}

static bool push_named(struct profile_builder *builder, u64 id, bool in_kernel)
{
	u64 number = table_get(&builder->named_locations, id);

	if (!number)
		return builder_push_user(builder, &(struct sample_context){ 0 }, 0, false);
	builder->locations.at[number - 1].in_kernel = in_kernel;
	return push(builder, number);
}

/* A frame that is no code, but shows the sample's @flag if it has that. */
static bool push_mark(struct profile_builder *builder, const struct nsd_sample *sample, u16 flag,
		      const char *name)
{
	struct location mark = { .kind = LOCATION_NAMED, .is_mark = true };
	u64 number;

	if (!(sample->flags & flag))
		return true;
	number = table_get(&builder->marks, flag);
	if (number)
		return push(builder, number);
	mark.function = mark.path = builder_text(builder, name);
	return mark.path && push(builder, add_location(builder, &builder->marks, flag, mark));
}

static bool push_marks(struct profile_builder *builder, const struct nsd_sample *sample)
{
	if (sample->flags & NSD_SAMPLE_CUT)
		builder->trace->cut |= CUT_BY_KERNEL;
	return push_mark(builder, sample, NSD_SAMPLE_CUT, "[stack cut]") &&
	       (builder->depth ||
		(push_mark(builder, sample, NSD_SAMPLE_IN_GUEST, "[virtual machine]") &&
		 push_mark(builder, sample, NSD_SAMPLE_PAUSED, "[no tick]")));
}

static bool push_chain(struct profile_builder *builder, const struct nsd_sample *sample,
		       const struct sample_context *context, size_t from, size_t to)
{
	const u64 *chain = record_bytes(sample, sample->chain);
	bool ok = true;

	for (size_t i = from; i < to && ok; i++) {
		if (sample->flags & NSD_SAMPLE_NAMED)
			ok = push_named(builder, chain[i], i < sample->nr_kernel);
		else if (i < sample->nr_kernel)
			ok = push_kernel(builder, chain[i], i > 0);
		else if (chain[i] || i + 1 < to) /* a last 0 marks the outermost frame */
			ok = builder_push_user(builder, context, chain[i], i > sample->nr_kernel);
	}
	return ok;
}

static void count(struct profile *profile, const struct nsd_sample *sample,
		  const struct sample_context *context, u32 trace)
{
	struct weight *weight = &profile->builder->weights.at[trace];

	weight->samples++;
	weight->period += sample_weight(sample);
	weight->first_time = min(weight->first_time, sample->header.timestamp);
	weight->last_time = max(weight->last_time, sample->header.timestamp);
	if (profile->builder->options.timeline)
		profile->samples.at[context->slot].stack = trace;
}

/* Returns the trace's number, or INTERN_NONE without memory. */
static u32 end_trace(struct profile_builder *builder, const struct task_state *state)
{
	u32 number;

	if (!builder->depth && !builder_push_user(builder, &(struct sample_context){ 0 }, 0, false))
		return INTERN_NONE;
	builder->trace->state = state;
	number = intern_add(&builder->traces, builder->trace,
			    offsetof(struct trace, locations) + builder->depth * sizeof(u32));
	if (number == builder->weights.len &&
	    !vec_push(&builder->weights, (struct weight){ .first_time = TIME_MAX }))
		return INTERN_NONE;
	return number;
}

static struct error *spool(struct profile_builder *builder, const struct nsd_sample *sample,
			   const struct sample_context *context)
{
	if (!builder->spool) {
		AUTO_FREE char *path = NULL;
		int fd;

		if (asprintf(&path, "%s/nsdump-XXXXXX", getenv("TMPDIR") ?: "/var/tmp") < 0)
			return error_oom();
		fd = mkostemp(path, O_CLOEXEC);
		if (fd < 0 || unlink(path) || !(builder->spool = fdopen(fd, "w+")))
			return error_errno(SPOOL);
	}
	if (context->space &&
	    (!builder->spooled_spaces.len ||
	     builder->spooled_spaces.at[builder->spooled_spaces.len - 1] != context->space) &&
	    !vec_push(&builder->spooled_spaces, address_space_get(context->space)))
		return error_oom();
	if (fwrite(context, sizeof(*context), 1, builder->spool) != 1 ||
	    fwrite(sample, sample->header.size, 1, builder->spool) != 1)
		return error_errno(SPOOL);
	return NULL;
}

static struct error *add_unwound(struct profile *profile, const struct model *model,
				 const struct nsd_sample *sample,
				 const struct sample_context *context, bool at_end)
{
	struct profile_builder *builder = profile->builder;
	size_t length = sample->chain.size / sizeof(u64);
	size_t kernel = min(length, (size_t)sample->nr_kernel);
	bool put_off = false;
	struct error *err;
	u32 trace;

	builder->depth = builder->trace->cut = 0;
	if (!push_chain(builder, sample, context, 0, kernel))
		return error_oom();
	err = builder_unwind(builder, model, sample, context, at_end, &put_off);
	if (err || put_off)
		return err ?: spool(builder, sample, context);
	/* Frame pointers may have got further than no unwind table at all. */
	if (builder->depth == kernel + 1 &&
	    !(push_chain(builder, sample, context, kernel + 1, length) &&
	      push_marks(builder, sample)))
		return error_oom();
	trace = end_trace(builder, context->state);
	if (trace == INTERN_NONE)
		return error_oom();
	count(profile, sample, context, trace);
	return NULL;
}

/*
 * Looking up each address costs a cache miss, and most chains have been seen before. So traces are
 * also found by 96 bits of hash of the chain and of all that its meaning depends on.
 */
struct fingerprint {
	u64 key;
	u32 check;
};

static struct fingerprint take_fingerprint(const struct profile_builder *builder,
					   const struct nsd_sample *sample,
					   const struct sample_context *context)
{
	u64 setting[] = { (uintptr_t)context->state, context->space ? context->space->version : 0,
			  builder->file_pieces, table_key(sample->nr_kernel, sample->flags) };
	const void *chain = record_bytes(sample, sample->chain);

	return (struct fingerprint){
		.key = hash_bytes(chain, sample->chain.size,
				  hash_bytes(setting, sizeof(setting), 0)),
		.check = (u32)hash_bytes(chain, sample->chain.size,
					 hash_bytes(setting, sizeof(setting), 1)),
	};
}

static struct error *add_chain(struct profile *profile, const struct nsd_sample *sample,
			       const struct sample_context *context)
{
	struct profile_builder *builder = profile->builder;
	struct fingerprint print = take_fingerprint(builder, sample, context);
	u64 known = table_get(&builder->recent, print.key);
	u32 trace = (u32)known - 1;

	if (!known || known >> 32 != print.check) {
		builder->depth = builder->trace->cut = 0;
		if (!push_chain(builder, sample, context, 0, sample->chain.size / sizeof(u64)) ||
		    !push_marks(builder, sample))
			return error_oom();
		trace = end_trace(builder, context->state);
		/* Every new mapping leaves entries that nothing will match again. */
		if (builder->recent.len > 2 * builder->weights.len)
			table_deinit(&builder->recent);
		if (trace == INTERN_NONE ||
		    !table_put(&builder->recent, print.key, table_key(print.check, trace + 1)))
			return error_oom();
	}
	count(profile, sample, context, trace);
	return NULL;
}

struct error *builder_add_sample(struct profile *profile, const struct model *model,
				 const struct nsd_sample *sample, const struct task_state *state)
{
	struct profile_builder *builder = profile->builder;
	const struct task *leader = state->task->leader;
	struct sample_context context = { .state = state,
					  .slot = profile->samples.len,
					  .time = sample->header.timestamp };

	if (model->info.period < sample_weight(sample))
		return error_new(EOVERFLOW,
				 "the input is damaged: its periods add up past 64 bits");
	if (state->task != model->idle)
		context.space =
			maps_find(&builder->maps, sample->pid > 0 ? sample->pid : task_pid(leader),
				  leader->start_time);
	if (builder->options.timeline &&
	    !vec_push(&profile->samples,
		      (struct profile_sample){ sample->header.timestamp, sample_weight(sample), 0,
					       sample->cpu }))
		return error_oom();
	profile->periods_vary |=
		builder->last_period && builder->last_period != sample_weight(sample);
	builder->last_period = sample_weight(sample);
	if (!builder->traces.entries.len && sample->number < builder->events.len) {
		const struct event_facts *event = &builder->events.at[sample->number];

		profile->event = event->name ?: "";
		profile->frequency = event->frequency;
		profile->event_period = event->period;
	}
	if (builder_can_unwind(builder, model, sample))
		return add_unwound(profile, model, sample, &context, false);
	return add_chain(profile, sample, &context);
}

struct error *builder_drain_spool(struct profile *profile)
{
	FILE *file = profile->builder->spool;
	AUTO_FREE struct nsd_header *rec = file ? malloc(2 * NSD_RECORD_MAX) : NULL;
	struct sample_context context;
	struct error *err = NULL;

	if (!rec)
		return file ? error_oom() : NULL;
	if (fflush(file) || fseek(file, 0, SEEK_SET))
		return error_errno(SPOOL);
	while (!err && fread(&context, sizeof(context), 1, file) == 1) {
		if (fread(rec, sizeof(*rec), 1, file) != 1 ||
		    fread(rec + 1, rec->size - sizeof(*rec), 1, file) != 1)
			return error_errno(SPOOL);
		err = add_unwound(profile, profile->model, record_as(rec, nsd_sample), &context,
				  true);
	}
	return err ?: ferror(file) ? error_errno(SPOOL) : NULL;
}
