// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's life: reading records, and then turning traces into stacks. */
#include <string.h>

#include "capture/record.h"
#include "profile/builder.h"

struct error *profile_create(const struct profile_options *options, struct profile **ret)
{
	struct profile *profile = calloc(1, sizeof(*profile));
	struct profile_builder *builder = calloc(1, sizeof(*builder));
	struct error *err;

	*ret = NULL;
	if (!profile || !builder) {
		free(profile);
		free(builder);
		return error_oom();
	}
	profile->builder = builder;
	profile->event = "";
	builder->options = *options;
	builder->finder.options = &builder->options.symbols;
	builder->trace = calloc(1, sizeof(struct trace) + MAX_DEPTH * sizeof(u32));
	err = builder->trace ? finder_start(&builder->finder) : error_oom();
	if (err)
		profile_destroy(profile);
	else
		*ret = profile;
	return err;
}

static void destroy_builder(struct profile_builder *builder)
{
	if (builder->spool)
		(void)fclose(builder->spool);
	vec_for_each(space, &builder->spooled_spaces)
		address_space_put(*space);
	vec_deinit(&builder->spooled_spaces);
	vec_deinit(&builder->arrivals);
	vec_deinit(&builder->events);
	vec_deinit(&builder->weights);
	vec_deinit(&builder->locations);
	table_deinit(&builder->kernel_locations[0]);
	table_deinit(&builder->kernel_locations[1]);
	table_deinit(&builder->kernel_mappings);
	table_deinit(&builder->recent);
	table_deinit(&builder->stray_locations);
	table_deinit(&builder->named_locations);
	table_deinit(&builder->marks);
	intern_deinit(&builder->traces);
	intern_deinit(&builder->text);
	intern_deinit(&builder->file_keys);
	intern_deinit(&builder->function_keys);
	intern_deinit(&builder->stack_keys);
	maps_deinit(&builder->maps);
	kernel_finder_deinit(&builder->kernel);
	finder_deinit(&builder->finder);
	free(builder->trace);
	free(builder);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	destroy_builder(profile->builder);
	vec_deinit(&profile->stacks);
	vec_deinit(&profile->frames);
	vec_deinit(&profile->mappings);
	vec_deinit(&profile->files);
	vec_deinit(&profile->samples);
	vec_deinit(&profile->map_events);
	vec_deinit(&profile->roots);
	free(profile);
}

static struct error *add_event(struct profile_builder *builder, const struct nsd_sample_event *rec)
{
	struct event_facts event = { .name = builder_text(builder, record_text(rec, rec->name)),
				     .frequency = rec->frequency,
				     .period = rec->period,
				     .regs_mask = rec->regs_mask };

	/* No sample can refer to it. */
	if (rec->number > UINT16_MAX)
		return NULL;
	while (builder->events.len <= rec->number)
		if (!vec_push(&builder->events, (struct event_facts){ 0 }))
			return error_oom();
	builder->events.at[rec->number] = event;
	return event.name ? NULL : error_oom();
}

struct error *profile_feed(void *context, const struct model *model, const struct nsd_header *rec,
			   const struct task_state *state)
{
	struct profile *profile = context;
	struct profile_builder *builder = profile->builder;
	struct error *err;

	switch (rec->id) {
	case NSD_SAMPLE:
		return builder_add_sample(profile, model, record_as(rec, nsd_sample), state);
	case NSD_SAMPLE_EVENT:
		return add_event(builder, record_as(rec, nsd_sample_event));
	case NSD_FRAME:
		return builder_add_frame(builder, record_as(rec, nsd_frame));
	case NSD_FILE:
	case NSD_FILE_DATA:
		builder->file_pieces++;
		return store_apply(&builder->finder.store, rec);
	case NSD_KERNEL_SYMBOL:
		return kernel_finder_apply(&builder->kernel, rec);
	case NSD_PROCESS:
		return maps_set_view(
			&builder->maps, record_as(rec, nsd_process)->pid,
			finder_add_view(&builder->finder, record_as(rec, nsd_process)));
	case NSD_MAP:
		if (record_as(rec, nsd_map)->flags & NSD_MAP_KERNEL)
			return kernel_finder_apply(&builder->kernel, rec);
		err = maps_map(&builder->maps, record_as(rec, nsd_map));
		break;
	default:
		err = maps_apply(&builder->maps, rec);
	}
	return err || !builder->options.timeline ? err : builder_note_arrivals(builder, model, rec);
}

static size_t depth_of(const struct profile_builder *builder, u32 trace)
{
	return (intern_size(&builder->traces, trace) - offsetof(struct trace, locations)) /
	       sizeof(u32);
}

static bool is_in_scope(const struct profile *profile, const struct trace *trace)
{
	return scope_contains(profile->model, &profile->scope, model_settle(trace->state));
}

static void want(struct location *location, const struct weight *weight)
{
	location->wanted = true;
	if (location->kind != LOCATION_KERNEL)
		return;
	location->first_time = min(location->first_time, weight->first_time);
	location->last_time = max(location->last_time, weight->last_time);
}

static void mark_wanted(struct profile *profile)
{
	struct profile_builder *builder = profile->builder;

	for (u32 i = 0; i < builder->weights.len; i++) {
		const struct trace *trace = intern_get(&builder->traces, i);

		for (size_t j = is_in_scope(profile, trace) ? depth_of(builder, i) : 0; j--;)
			want(&builder->locations.at[trace->locations[j]], &builder->weights.at[i]);
	}
}

/* Returns the stack's index, or PROFILE_NONE without memory. */
static u32 add_stack(struct profile *profile, u32 number, struct buf *key)
{
	struct profile_builder *builder = profile->builder;
	const struct trace *trace = intern_get(&builder->traces, number);
	struct profile_stack stack = { .state = model_settle(trace->state) };
	size_t depth = depth_of(builder, number);
	u32 index, frame = 0;

	key->len = 0;
	buf_add(key, &stack.state, sizeof(void *));
	for (size_t i = 0; i < depth; i++) {
		const struct location *location = &builder->locations.at[trace->locations[i]];
		bool interrupted = i && location->has_spare &&
				   frame_is_interrupt_entry(&profile->frames.at[frame]);

		for (u32 j = 0; j < location->nr_frames; j++) {
			frame = location->frame + interrupted + j;
			buf_add(key, &frame, sizeof(frame));
		}
		stack.nr_frames += location->nr_frames;
	}
	index = key->failed ? INTERN_NONE : intern_add(&builder->stack_keys, key->data, key->len);
	if (index != profile->stacks.len)
		return index;
	stack.frames =
		(const u32 *)intern_get(&builder->stack_keys, index) + sizeof(void *) / sizeof(u32);
	stack.idle = stack.state->task == profile->model->idle;
	stack.unmatched = !stack.idle && (stack.state->task->flags & TASK_UNSEEN);
	return vec_push(&profile->stacks, stack) ? index : PROFILE_NONE;
}

static struct error *add_stacks(struct profile *profile, u32 *stack_of_trace)
{
	struct profile_builder *builder = profile->builder;
	CLEANUP(buf_deinit) struct buf key = { 0 };

	for (u32 i = 0; i < builder->weights.len; i++) {
		const struct trace *trace = intern_get(&builder->traces, i);
		const struct weight *weight = &builder->weights.at[i];

		stack_of_trace[i] = PROFILE_NONE;
		if (!is_in_scope(profile, trace))
			continue;
		stack_of_trace[i] = add_stack(profile, i, &key);
		if (stack_of_trace[i] == PROFILE_NONE)
			return error_oom();
		profile->stacks.at[stack_of_trace[i]].samples += weight->samples;
		profile->stacks.at[stack_of_trace[i]].period += weight->period;
		profile->summary.cut += trace->cut ? weight->samples : 0;
		profile->summary.cut_by_kernel += trace->cut & CUT_BY_KERNEL ? weight->samples : 0;
	}
	return NULL;
}

static void count_stack(struct profile *profile, const struct profile_stack *stack)
{
	const struct profile_frame *leaf = &profile->frames.at[stack->frames[0]];
	struct profile_file *file = &profile->files.at[leaf->file];
	struct profile_summary *summary = &profile->summary;
	u64 samples = stack->samples;

	summary->samples += samples;
	summary->period += stack->period;
	summary->idle += stack->idle ? samples : 0;
	summary->unmatched += stack->unmatched ? samples : 0;
	summary->named += leaf->named ? samples : 0;
	summary->unverified += leaf->named && file->unverified ? samples : 0;
	summary->frames += samples * stack->nr_frames;
	file->samples += samples;
	file->unnamed_samples += leaf->named ? 0 : samples;
	for (u32 i = 0; i < stack->nr_frames; i++) {
		const struct profile_frame *frame = &profile->frames.at[stack->frames[i]];

		if (frame->named)
			summary->named_frames += samples;
		else
			profile->files.at[frame->file].unnamed_frames += samples;
	}
}

struct error *profile_finish(struct profile *profile, const struct model *model,
			     const struct scope *scope)
{
	struct profile_builder *builder = profile->builder;
	AUTO_FREE u32 *stack_of_trace = NULL;
	struct error *err;

	profile->model = model;
	profile->scope = *scope;
	builder->finder.narrowed = scope_is_narrow(scope);
	err = builder_drain_spool(profile);
	if (err)
		return err;
	mark_wanted(profile);
	stack_of_trace = calloc(builder->weights.len + 1, sizeof(u32));
	if (!stack_of_trace)
		return error_oom();
	err = builder_name(profile) ?: add_stacks(profile, stack_of_trace);
	if (err)
		return err;
	intern_deinit(&builder->traces);
	vec_for_each(stack, &profile->stacks)
		count_stack(profile, stack);
	return builder->options.timeline ? builder_finish_timeline(profile, stack_of_trace) : NULL;
}
