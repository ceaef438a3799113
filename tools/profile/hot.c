// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/hot.h"

#include <string.h>

#include "base/intern.h"
#include "model/image.h"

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
	} key = { .event = table_key(stack->event, keys & HOT_WAIT ? stack->wait : 0) };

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

struct error *hot_numbers_build(struct hot_numbers *numbers, const struct profile *profile,
				u32 keys)
{
	CLEANUP(intern_deinit) struct intern frames = { 0 };
	CLEANUP(intern_deinit) struct intern tasks = { 0 };

	numbers->stacks = calloc(profile->stacks.len + 1, sizeof(*numbers->stacks));
	numbers->of_stack = calloc(profile->stacks.len + 1, sizeof(u32));
	numbers->of_frame = calloc(profile->frames.len + 1, sizeof(u32));
	if (!numbers->stacks || !numbers->of_stack || !numbers->of_frame)
		return error_oom();
	for (size_t i = 0; i < profile->frames.len; i++) {
		numbers->of_frame[i] = frame_key(&frames, profile, &profile->frames.at[i], keys);
		if (numbers->of_frame[i] == INTERN_NONE)
			return error_oom();
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct profile_stack *sampled = &profile->stacks.at[i];
		struct profile_stack *stack = &numbers->stacks[i];

		*stack = keys & HOT_THREAD ? *sampled : profile_shown_stack(profile, sampled);
		numbers->of_stack[i] = task_key(&tasks, profile, stack, keys);
		if (numbers->of_stack[i] == INTERN_NONE)
			return error_oom();
	}
	return NULL;
}

void hot_numbers_deinit(struct hot_numbers *numbers)
{
	free(numbers->stacks);
	free(numbers->of_stack);
	free(numbers->of_frame);
	*numbers = (struct hot_numbers){ 0 };
}

void hot_row_add(struct hot_row *row, const struct profile *profile,
		 const struct profile_stack *stack, bool is_self)
{
	const struct task_state *state = stack->state, *first = row->stack->state;

	if (state != first) {
		/* A container's row is that of its own namespace, not of the one that started it. */
		if (state->task->ns->level > first->task->ns->level) {
			row->stack = stack;
			row->several_ns = false;
		} else if (state->task->ns->level == first->task->ns->level) {
			row->several_ns |= state->task->ns != first->task->ns ||
					   profile_pid_ns(state) != profile_pid_ns(first);
		}
		row->several_ids |= model_container(profile->model, state) !=
				    model_container(profile->model, first);
		row->several_images |= !have_same_image(model_container(profile->model, state),
							model_container(profile->model, first));
	}
	if (is_self) {
		row->self += stack->samples;
		row->self_weight += stack->weight;
	}
	if (row->counted != stack) {
		row->total += stack->samples;
		row->total_weight += stack->weight;
		row->counted = stack;
	}
}

/* Many threads that sleep by choice must not push out one that is held up. */
static u8 rank_of(const struct hot_row *row, const struct profile *profile, bool by_total)
{
	if (row->stack->wait == NSD_WAIT_IDLE)
		return 2;
	return row->stack->wait == NSD_WAIT_SLEEPING ||
	       !profile_is_noticeable(profile, by_total ? row->total_weight : row->self_weight);
}

/* @row_of has the place in hot->rows, plus 1, for each frame's number. */
static bool add_stack(struct hot_rows *hot, const struct profile *profile,
		      const struct profile_stack *stack, u32 keys, size_t *row_of)
{
	/* Beside the column for a wait's kind, its mark would say nothing. */
	for (u32 i = keys & HOT_WAIT && stack->wait; i < stack->nr_frames; i++) {
		size_t *place = &row_of[hot->numbers.of_frame[stack->frames[i]]];

		if (!*place) {
			struct hot_row row = { .stack = stack,
					       .frame = &profile->frames.at[stack->frames[i]] };

			if (!vec_push(&hot->rows, row))
				return false;
			*place = hot->rows.len;
			hot->count++;
		}
		hot_row_add(&hot->rows.at[*place - 1], profile, stack, i == stack->self);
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
	int order = compare(!a->self_weight, !b->self_weight) ?: compare(a->rank, b->rank);

	order = order ?: compare(b->self_weight, a->self_weight);
	order = order ?: compare(b->total_weight, a->total_weight);
	return order ?: compare_rest(a, b);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct hot_row *a = left, *b = right;

	return compare(a->rank, b->rank)			 ?:
		       compare(b->total_weight, a->total_weight) ?:
								   compare_by_self(a, b);
}

static int compare_tasks(const void *left, const void *right, void *context)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	const u32 *of_stack = context;

	return compare(of_stack[a], of_stack[b]) ?: compare(a, b);
}

static void keep_heaviest(struct hot_rows *hot, bool by_total)
{
	vec_sort(&hot->rows, by_total ? compare_by_total : compare_by_self);
	hot->rows.len = min(hot->rows.len, hot->limit ?: SIZE_MAX);
}

/* One task's rows are finished before the next one's begin, so the light ones can be dropped. */
struct error *hot_rows_build(struct hot_rows *hot, const struct profile *profile, u32 keys,
			     bool by_total)
{
	AUTO_FREE size_t *row_of = calloc(profile->frames.len + 1, sizeof(*row_of));
	AUTO_FREE u32 *order = calloc(profile->stacks.len + 1, sizeof(u32));
	const struct hot_numbers *numbers = &hot->numbers;
	size_t count = profile->stacks.len, first_row = 0;
	struct error *err;

	if (!row_of || !order)
		return error_oom();
	err = hot_numbers_build(&hot->numbers, profile, keys);
	if (err)
		return err;
	for (u32 i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(u32), compare_tasks, numbers->of_stack);
	for (size_t i = 0; i < count; i++) {
		const struct profile_stack *stack = &numbers->stacks[order[i]];

		if (!(hot->busy_only && stack->idle) &&
		    !add_stack(hot, profile, stack, keys, row_of))
			return error_oom();
		if (i + 1 < count && numbers->of_stack[order[i + 1]] == numbers->of_stack[order[i]])
			continue;
		for (size_t j = first_row; j < hot->rows.len; j++) {
			struct hot_row *row = &hot->rows.at[j];

			row_of[numbers->of_frame[row->frame - profile->frames.at]] = 0;
			row->rank = keys & HOT_WAIT ? rank_of(row, profile, by_total) : 0;
		}
		if (hot->limit && hot->rows.len / 2 > hot->limit)
			keep_heaviest(hot, by_total);
		first_row = hot->rows.len;
	}
	keep_heaviest(hot, by_total);
	return NULL;
}

void hot_rows_deinit(struct hot_rows *hot)
{
	vec_deinit(&hot->rows);
	hot_numbers_deinit(&hot->numbers);
	hot->count = 0;
}
