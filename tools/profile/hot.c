// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/hot.h"

#include <string.h>

#include "base/intern.h"

/* A number for the part of a row's key that depends on the task and the event. */
static u32 task_key(struct intern *set, const struct profile *profile,
		    const struct profile_stack *stack, u32 keys)
{
	const struct task_state *state = stack->state;
	struct {
		const void *apart, *process, *thread;
		struct place_key place;
		u64 event;
		char name[2 * NSD_COMM_LEN];
	} key = { .event = stack->event };

	if (stack->idle || (keys & HOT_PLACE))
		key.apart = profile_place_apart(profile, state);
	if (keys & HOT_PLACE)
		key.place = profile_place_key(profile, state);
	if (keys & HOT_PROCESS)
		key.process = state->task->leader;
	if (keys & HOT_THREAD)
		key.thread = state->task;
	if (keys & HOT_NAME)
		strncpy(key.name, profile_task_name(stack), NSD_COMM_LEN);
	return intern_add(set, &key, sizeof(key));
}

/* The same for the part that depends on the frame. Equal text has equal addresses in a profile. */
static u32 frame_key(struct intern *set, const struct profile *profile,
		     const struct profile_frame *frame, u32 keys)
{
	const struct profile_file *file = &profile->files.at[frame->file];
	uintptr_t key[6] = { 0 };

	if (keys & HOT_FILE) {
		key[0] = (uintptr_t)file->path;
		key[1] = (uintptr_t)file->build_id;
		key[2] = file->unverified;
	}
	if (keys & HOT_FUNCTION)
		key[3] = (uintptr_t)frame->function;
	if ((keys & HOT_LINE) && frame->line) {
		key[4] = (uintptr_t)frame->source;
		key[5] = frame->line;
	}
	return intern_add(set, key, sizeof(key));
}

static bool add_stack(struct hot_rows *hot, struct table *by_key, const struct profile *profile,
		      const struct profile_stack *stack, u32 task, const u32 *frame_keys)
{
	const struct container *container = model_container(profile->model, stack->state);

	for (u32 i = 0; i < stack->nr_frames; i++) {
		u64 key = table_key(task, frame_keys[stack->frames[i]]),
		    number = table_get(by_key, key);
		struct hot_row *row;

		if (!number) {
			number = hot->rows.len + 1;
			if (!vec_push(&hot->rows,
				      (struct hot_row){
					      .stack = stack,
					      .frame = &profile->frames.at[stack->frames[i]] }) ||
			    !table_put(by_key, key, number))
				return false;
		}
		row = &hot->rows.at[number - 1];
		row->several_ns |=
			stack->state->task->ns != row->stack->state->task->ns ||
			profile_pid_ns(stack->state) != profile_pid_ns(row->stack->state);
		row->several_ids |= container != model_container(profile->model, row->stack->state);
		if (!i) {
			row->self += stack->samples;
			row->self_weight += stack->weight;
		}
		if (row->counted != stack) {
			row->total += stack->samples;
			row->total_weight += stack->weight;
			row->counted = stack;
		}
	}
	return true;
}

static int compare_rest(const struct hot_row *a, const struct hot_row *b)
{
	int order = compare(task_tid(a->stack->state->task), task_tid(b->stack->state->task));

	order = order ?: strcmp(a->frame->function, b->frame->function);
	order = order ?: compare(a->stack, b->stack);
	return order ?: compare(a->frame, b->frame);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct hot_row *a = left, *b = right;
	int order = compare(b->self_weight, a->self_weight) ?:
			    compare(b->total_weight, a->total_weight);

	return order ?: compare_rest(a, b);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct hot_row *a = left, *b = right;

	return compare(b->total_weight, a->total_weight) ?: compare_by_self(a, b);
}

struct error *hot_rows_build(struct hot_rows *hot, const struct profile *profile, u32 keys,
			     bool by_total)
{
	AUTO_FREE u32 *frame_keys = calloc(profile->frames.len + 1, sizeof(u32));
	CLEANUP(intern_deinit) struct intern frames = { 0 };
	CLEANUP(intern_deinit) struct intern tasks = { 0 };
	CLEANUP(table_deinit) struct table by_key = { 0 };

	hot->stacks = calloc(profile->stacks.len + 1, sizeof(*hot->stacks));
	if (!frame_keys || !hot->stacks)
		return error_oom();
	for (size_t i = 0; i < profile->frames.len; i++) {
		frame_keys[i] = frame_key(&frames, profile, &profile->frames.at[i], keys);
		if (frame_keys[i] == INTERN_NONE)
			return error_oom();
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct profile_stack *sampled = &profile->stacks.at[i];
		struct profile_stack *stack = &hot->stacks[i];
		u32 task;

		*stack = keys & HOT_THREAD ? *sampled : profile_shown_stack(profile, sampled);
		task = task_key(&tasks, profile, stack, keys);
		if (task == INTERN_NONE ||
		    !add_stack(hot, &by_key, profile, stack, task, frame_keys))
			return error_oom();
	}
	vec_sort(&hot->rows, by_total ? compare_by_total : compare_by_self);
	return NULL;
}

void hot_rows_deinit(struct hot_rows *hot)
{
	vec_deinit(&hot->rows);
	free(hot->stacks);
	hot->stacks = NULL;
}
