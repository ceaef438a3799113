// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's life: taking samples, and then turning their keys into named stacks. */
#include <string.h>

#include "base/text.h"
#include "capture/record.h"
#include "profile/sum.h"
#include "profile/wait_names.h"

struct error *profile_create(struct symbolizer *symbolizer, bool timeline, struct profile **ret)
{
	struct stack_sum *sum = calloc(1, sizeof(*sum));

	*ret = sum ? malloc(sizeof(**ret)) : NULL;
	if (!*ret) {
		free(sum);
		return error_oom();
	}
	**ret = (struct profile){ .event = "", .sum = sum };
	sum->symbolizer = symbolizer;
	sum->timeline = timeline;
	return NULL;
}

static void destroy_sum(struct stack_sum *sum)
{
	if (sum->spool)
		(void)fclose(sum->spool);
	vec_for_each(space, &sum->spooled_spaces)
		address_space_put(*space);
	vec_deinit(&sum->spooled_spaces);
	vec_deinit(&sum->process_mappings);
	vec_deinit(&sum->totals);
	table_deinit(&sum->user_mappings);
	table_deinit(&sum->kernel_mappings);
	table_deinit(&sum->recent);
	intern_deinit(&sum->keys);
	intern_deinit(&sum->file_keys);
	intern_deinit(&sum->function_keys);
	intern_deinit(&sum->named_keys);
	table_deinit(&sum->chained);
	free(sum->ends);
	free(sum->spans);
	free(sum);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	destroy_sum(profile->sum);
	vec_deinit(&profile->stacks);
	vec_deinit(&profile->frames);
	vec_deinit(&profile->mappings);
	vec_deinit(&profile->files);
	vec_deinit(&profile->samples);
	vec_deinit(&profile->map_events);
	vec_deinit(&profile->roots);
	free(profile);
}

static void note_sample(struct profile_intake *intake, const struct nsd_sample *sample,
			bool is_idle)
{
	u64 weight = sample_weight(sample), time = sample->header.timestamp;
	u64 start = time - min(time, weight);

	intake->first_start = intake->samples ? min(intake->first_start, start) : start;
	intake->first_time = intake->samples++ ? min(intake->first_time, time) : time;
	intake->last_time = max(intake->last_time, time);
	intake->weight += weight;
	intake->weight_squares += (double)weight * (double)weight;
	intake->has_idle |= is_idle;
}

bool profile_event_is_known(const struct profile *profile)
{
	return profile->event[0] && strcmp(profile->event, "samples") != 0;
}

void profile_choose_event(struct profile *profile, bool is_wall, u32 hidden_waits)
{
	profile->sum->has_one_event = true;
	profile->is_wall = is_wall;
	profile->hidden_waits = hidden_waits;
	if (is_wall)
		profile->event = WALL_EVENT;
}

bool profile_counts_waits(const struct profile *profile)
{
	return profile->is_wall || !strcmp(profile->event, NSD_OFF_CPU);
}

bool profile_counts_time(const struct profile *profile)
{
	if (profile_counts_waits(profile))
		return true;
	return (text_skip_prefix(profile->event, "cpu-clock") ||
		text_skip_prefix(profile->event, "task-clock")) &&
	       profile->intake.weight > profile->intake.samples;
}

struct error *profile_feed(struct profile *profile, const struct model *model,
			   const struct nsd_header *rec, const struct task_state *state)
{
	if (rec->id == NSD_SAMPLE) {
		const struct nsd_sample *sample = record_as(rec, nsd_sample);

		note_sample(&profile->intake, sample, state->task == model->idle);
		return sum_add_sample(profile, model, sample, state);
	}
	return profile->sum->timeline ? sum_note_mappings(profile->sum, model, rec) : NULL;
}

static bool is_in_scope(const struct profile *profile, const struct stack_key *key)
{
	return scope_contains(profile->model, &profile->scope, model_settle(key->state));
}

static void want(struct name_request *request, const struct stack_total *total)
{
	if (!request->wanted || total->first_time < request->first_time)
		request->first_time = total->first_time;
	request->last_time = max(request->last_time, total->last_time);
	request->wanted = true;
}

static struct error *ignore_frame(void *context, const struct named_frame *frame)
{
	return NULL;
}

/* Looks up the user addresses of the keys in scope, and finds where each of those stacks ends. */
static struct error *find_ends(struct profile *profile, struct name_request *requests)
{
	struct stack_sum *sum = profile->sum;
	const struct location *locations = sum->symbolizer->locations.at;
	struct error *err;

	for (u32 i = 0; i < sum->totals.len; i++) {
		const struct stack_key *key = intern_get(&sum->keys, i);

		if ((key->depth > 1 || key->cut || key->walk) &&
		    !table_put(&sum->chained, key->event, true))
			return error_oom();
		sum->ends[i].depth = is_in_scope(profile, key) ? key->depth : 0;
		for (u32 j = 0; j < sum->ends[i].depth; j++)
			requests[key->locations[j]].wanted =
				locations[key->locations[j]].kind == LOCATION_USER;
	}
	err = symbolizer_name(&(struct naming_pass){ .symbolizer = sum->symbolizer,
						     .model = profile->model,
						     .requests = requests,
						     .visit = ignore_frame });
	for (u32 i = 0; i < sum->totals.len && !err; i++) {
		const struct stack_key *key = intern_get(&sum->keys, i);

		if (!sum->ends[i].depth)
			continue;
		sum->ends[i] = stack_find_end(sum->symbolizer, key);
		sum->ends[i].is_whole |= !table_get(&sum->chained, key->event) ||
					 (key->state->task == profile->model->idle && !key->cut);
	}
	return err;
}

static bool locate_wait_marks(struct profile *profile)
{
	for (u32 kind = NSD_WAIT_NONE + 1; kind < WAIT_KINDS; kind++) {
		profile->sum->wait_marks[kind] =
			symbolizer_wait_mark(profile->sum->symbolizer, kind);
		if (profile->sum->wait_marks[kind] == UINT32_MAX)
			return false;
	}
	return true;
}

/* The names of a wait's frames may show it to be of one of the other two kinds. */
static void want_wait_marks(const struct stack_sum *sum, enum nsd_wait kind,
			    struct name_request *requests)
{
	requests[sum->wait_marks[kind]].wanted = true;
	requests[sum->wait_marks[NSD_WAIT_LOCK]].wanted = true;
	requests[sum->wait_marks[NSD_WAIT_SLEEPING]].wanted = true;
}

/* Gives frames to the locations that are shown. */
static struct error *name_locations(struct profile *profile)
{
	struct stack_sum *sum = profile->sum;
	u32 truncation = sum->truncation = symbolizer_truncation(sum->symbolizer);
	size_t count = sum->symbolizer->locations.len + 1;
	AUTO_FREE struct name_request *requests = calloc(count, sizeof(*requests));
	struct error *err;

	sum->spans = calloc(count, sizeof(*sum->spans));
	sum->ends = calloc(sum->totals.len + 1, sizeof(*sum->ends));
	if (!requests || !sum->spans || !sum->ends || truncation == UINT32_MAX)
		return error_oom();
	err = find_ends(profile, requests);
	if (err)
		return err;
	memset(requests, 0, count * sizeof(*requests));
	for (u32 i = 0; i < sum->totals.len; i++) {
		const struct stack_key *key = intern_get(&sum->keys, i);
		struct stack_total total = sum->totals.at[i];

		for (u32 j = sum->ends[i].depth; j--;)
			want(&requests[key->locations[j]], &total);
		requests[truncation].wanted |= sum->ends[i].depth && !sum->ends[i].is_whole;
		if (key->wait && sum->ends[i].depth)
			want_wait_marks(sum, key->wait, requests);
	}
	return symbolizer_name(&(struct naming_pass){ .symbolizer = sum->symbolizer,
						      .model = profile->model,
						      .requests = requests,
						      .visit = sum_add_frame,
						      .context = profile });
}

/* Whether the frame's caller was interrupted, and so has no return address. */
static bool is_interrupt_entry(const struct profile_frame *frame)
{
	return frame->kernel && (text_skip_prefix(frame->symbol, "asm_") ||
				 text_skip_prefix(frame->symbol, "el1h_64_"));
}

static void add_frames(const struct profile *profile, const struct stack_key *key,
		       struct stack_end end, struct buf *named)
{
	const struct stack_sum *sum = profile->sum;
	u32 frame = 0;

	for (u32 i = 0; i < end.depth + !end.is_whole; i++) {
		const struct frame_span *span =
			&sum->spans[i < end.depth ? key->locations[i] : sum->truncation];
		bool interrupted = i && span->has_interrupted &&
				   is_interrupt_entry(&profile->frames.at[frame]);

		for (u32 j = 0; j < span->count; j++) {
			frame = span->first + interrupted + j;
			buf_add(named, &frame, sizeof(frame));
		}
	}
}

/* @frames has room for the mark before those of the code. */
static void mark_wait(const struct profile *profile, struct profile_stack *stack, u32 *frames)
{
	u32 count = stack->nr_frames - 1 - stack->truncated;

	stack->wait = (u8)wait_refine(profile, frames + 1, count, stack->wait);
	stack->self = 1 + wait_find_waiter(profile, frames + 1, count);
	frames[0] = profile->sum->spans[profile->sum->wait_marks[stack->wait]].first;
}

/* *@index is the stack's, or PROFILE_NONE if it is left out. @named is scratch space. */
static bool add_stack(struct profile *profile, const struct stack_key *key, struct stack_end end,
		      struct buf *named, u32 *index)
{
	struct stack_sum *sum = profile->sum;
	struct profile_stack stack = { .state = model_settle(key->state),
				       .wait = key->wait,
				       .event = sum->has_one_event ? 0 : key->event,
				       .truncated = !end.is_whole };
	u64 head[] = { (uintptr_t)stack.state, stack.event };

	named->len = 0;
	buf_add(named, head, sizeof(head));
	buf_add_zeros(named, stack.wait ? sizeof(u32) : 0);
	add_frames(profile, key, end, named);
	if (named->failed)
		return false;
	stack.nr_frames = (u32)((named->len - sizeof(head)) / sizeof(u32));
	if (stack.wait)
		mark_wait(profile, &stack, (void *)(named->data + sizeof(head)));
	if (profile->hidden_waits >> stack.wait & 1)
		return true;
	*index = intern_add(&sum->named_keys, named->data, named->len);
	if (*index != profile->stacks.len)
		return *index != INTERN_NONE;
	stack.frames = (const u32 *)((const u64 *)intern_get(&sum->named_keys, *index) + 2);
	stack.idle = stack.state->task == profile->model->idle;
	stack.unmatched = !stack.idle && (stack.state->task->flags & TASK_UNSEEN);
	return vec_push(&profile->stacks, stack);
}

static void count_end(struct profile *profile, const struct stack_key *key, struct stack_end end,
		      u64 samples)
{
	struct profile_summary *summary = &profile->summary;

	if (!table_get(&profile->sum->chained, key->event) || key->walk == WALK_NONE)
		return;
	summary->with_stack += samples;
	summary->degraded += key->walk == WALK_DEGRADED ? samples : 0;
	summary->runtime_lost += key->runtime_lost ? samples : 0;
	if (end.is_whole)
		summary->whole += samples;
	else if ((key->cut & CUT_BY_KERNEL) && end.depth == key->depth)
		summary->cut_by_kernel += samples;
	else if (key->cut & CUT_IN_UNWINDING)
		summary->cut_in_unwinding += samples;
}

static struct error *add_stacks(struct profile *profile, u32 *stack_of_key)
{
	struct stack_sum *sum = profile->sum;
	CLEANUP(buf_deinit) struct buf named = { 0 };

	for (u32 i = 0; i < sum->totals.len; i++) {
		const struct stack_key *key = intern_get(&sum->keys, i);
		const struct stack_total *total = &sum->totals.at[i];

		stack_of_key[i] = PROFILE_NONE;
		if (!sum->ends[i].depth)
			continue;
		if (!add_stack(profile, key, sum->ends[i], &named, &stack_of_key[i]))
			return error_oom();
		if (stack_of_key[i] == PROFILE_NONE) {
			profile->summary.hidden_weight += total->weight;
			continue;
		}
		profile->stacks.at[stack_of_key[i]].samples += total->samples;
		profile->stacks.at[stack_of_key[i]].weight += total->weight;
		count_end(profile, key, sum->ends[i], total->samples);
	}
	return NULL;
}

static void count_stack(struct profile *profile, const struct profile_stack *stack)
{
	const struct profile_frame *leaf = &profile->frames.at[stack->frames[stack->self]];
	struct profile_file *file = &profile->files.at[leaf->file];
	struct profile_summary *summary = &profile->summary;
	u32 nr_frames = stack->nr_frames - stack->truncated;
	u64 samples = stack->samples;

	summary->samples += samples;
	summary->weight += stack->weight;
	summary->idle += stack->idle ? samples : 0;
	summary->unmatched += stack->unmatched ? samples : 0;
	summary->named += leaf->named ? samples : 0;
	summary->inferred += leaf->inferred ? samples : 0;
	summary->unflushed += leaf->inferred && !leaf->undescribed ? samples : 0;
	summary->undescribed += leaf->undescribed ? samples : 0;
	summary->unverified += leaf->named && file->unverified ? samples : 0;
	summary->frames += samples * nr_frames;
	file->samples += samples;
	file->unnamed_samples += leaf->named ? 0 : samples;
	for (u32 i = 0; i < nr_frames; i++) {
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
	struct stack_sum *sum = profile->sum;
	AUTO_FREE u32 *stack_of_key = NULL;
	struct error *err;

	profile->model = model;
	profile->scope = *scope;
	if (!profile_counts_waits(profile))
		profile->hidden_waits = 0;
	sum->symbolizer->finder.narrowed = scope_is_narrow(scope);
	err = sum_drain_spool(profile);
	if (err)
		return err;
	stack_of_key = calloc(sum->totals.len + 1, sizeof(u32));
	if (!stack_of_key)
		return error_oom();
	if (!locate_wait_marks(profile))
		return error_oom();
	err = name_locations(profile) ?: add_stacks(profile, stack_of_key);
	if (err)
		return err;
	intern_deinit(&sum->keys);
	vec_for_each(stack, &profile->stacks)
		count_stack(profile, stack);
	return sum->timeline ? sum_finish_timeline(profile, stack_of_key) : NULL;
}
