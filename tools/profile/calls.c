// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each stack has a cursor, and a node is a run of cursors. Its children are found by moving those on
 * by a frame, and sorting them. Stacks can be thousands deep, so nothing here recurses.
 */
#include "profile/calls.h"

#include <string.h>

#define ENDED UINT64_MAX

struct stack_cursor {
	u64 key; /* equal for those of one node */
	u32 stack;
	u32 at; /* among its frames; one past the outermost at a task's root */
};

struct branch {
	struct call_node node;
	size_t from, to; /* its cursors */
};

struct call_walk {
	const struct profile *profile;
	const struct call_query *query;
	struct hot_numbers numbers;
	VEC(struct stack_cursor) cursors;
	VEC(struct branch) waiting; /* the next to visit is last */
	double least_weight;
	u64 left_out;
};

static void call_walk_deinit(struct call_walk *walk)
{
	hot_numbers_deinit(&walk->numbers);
	vec_deinit(&walk->cursors);
	vec_deinit(&walk->waiting);
}

static const struct profile_frame *frame_at(const struct call_walk *walk,
					    const struct profile_stack *stack, u32 at)
{
	return &walk->profile->frames.at[stack->frames[min(at, stack->nr_frames - 1)]];
}

static bool place_cursors(struct call_walk *walk)
{
	const struct call_query *query = walk->query;

	for (u32 i = 0; i < walk->profile->stacks.len; i++) {
		const struct profile_stack *stack = &walk->numbers.stacks[i];
		u32 at = query->callers_of ? 0 : stack->nr_frames, function = 0;

		if (query->wants && !query->wants(query->context, stack))
			continue;
		while (at < stack->nr_frames &&
		       strcmp(frame_at(walk, stack, at)->function, query->callers_of) != 0)
			at++;
		if (at < stack->nr_frames)
			function = walk->numbers.of_frame[stack->frames[at]];
		else if (query->callers_of)
			continue;
		if (!vec_push(&walk->cursors,
			      (struct stack_cursor){
				      .key = table_key(walk->numbers.of_stack[i], function),
				      .stack = i,
				      .at = at }))
			return false;
		walk->least_weight += query->least_share * (double)stack->weight;
	}
	return true;
}

static void move_on(const struct call_walk *walk, struct stack_cursor *cursor)
{
	const struct profile_stack *stack = &walk->numbers.stacks[cursor->stack];

	cursor->at += walk->query->callers_of ? 1 : -1U;
	cursor->key = cursor->at < stack->nr_frames ?
			      walk->numbers.of_frame[stack->frames[cursor->at]] :
			      ENDED;
}

static int compare_cursors(const void *left, const void *right)
{
	const struct stack_cursor *a = left, *b = right;

	return compare(a->key, b->key) ?: compare(a->stack, b->stack);
}

static int compare_lightest_first(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	int order = compare(a->node.row.total_weight, b->node.row.total_weight);

	if (!order && !a->node.is_task)
		order = strcmp(b->node.row.frame->function, a->node.row.frame->function);
	return order ?: compare(b->from, a->from);
}

/* The node of the cursors from @from on that have one key. */
static struct branch sum_branch(const struct call_walk *walk, size_t from, size_t end, u32 depth)
{
	const struct stack_cursor *cursors = walk->cursors.at;
	const struct profile_stack *first = &walk->numbers.stacks[cursors[from].stack];
	struct branch branch = { .from = from, .to = from };

	branch.node = (struct call_node){
		.row = { .stack = first, .frame = frame_at(walk, first, cursors[from].at) },
		.depth = depth,
		.is_task = !depth && !walk->query->callers_of,
	};
	for (; branch.to < end && cursors[branch.to].key == cursors[from].key; branch.to++) {
		const struct stack_cursor *cursor = &cursors[branch.to];

		hot_row_add(&branch.node.row, walk->profile, &walk->numbers.stacks[cursor->stack],
			    cursor->at == (walk->query->callers_of ? depth : 0));
	}
	return branch;
}

/* Makes nodes of these cursors, and has them wait. */
static bool add_branches(struct call_walk *walk, size_t from, size_t to, u32 depth)
{
	size_t first = walk->waiting.len;

	if (to - from > 1)
		qsort(walk->cursors.at + from, to - from, sizeof(struct stack_cursor),
		      compare_cursors);
	while (from < to && walk->cursors.at[from].key != ENDED) {
		struct branch branch = sum_branch(walk, from, to, depth);

		if ((double)branch.node.row.total_weight < walk->least_weight)
			walk->left_out++;
		else if (!vec_push(&walk->waiting, branch))
			return false;
		from = branch.to;
	}
	if (walk->waiting.len > first) {
		qsort(walk->waiting.at + first, walk->waiting.len - first, sizeof(struct branch),
		      compare_lightest_first);
		walk->waiting.at[first].node.last = true;
	}
	return true;
}

static struct error *visit_next(struct call_walk *walk)
{
	struct branch branch = walk->waiting.at[--walk->waiting.len];
	const struct call_query *query = walk->query;
	size_t others = walk->waiting.len;

	if (!query->most_depth || branch.node.depth < query->most_depth) {
		for (size_t i = branch.from; i < branch.to; i++)
			move_on(walk, &walk->cursors.at[i]);
		if (!add_branches(walk, branch.from, branch.to, branch.node.depth + 1))
			return error_oom();
	}
	branch.node.has_children = walk->waiting.len > others;
	return query->visit(query->context, &branch.node);
}

struct error *calls_walk(const struct profile *profile, const struct call_query *query,
			 u64 *left_out)
{
	CLEANUP(call_walk_deinit) struct call_walk walk = { .profile = profile, .query = query };
	struct error *err = hot_numbers_build(&walk.numbers, profile, query->keys | HOT_FUNCTION);

	if (!err && !(place_cursors(&walk) && add_branches(&walk, 0, walk.cursors.len, 0)))
		return error_oom();
	while (!err && walk.waiting.len)
		err = visit_next(&walk);
	if (left_out)
		*left_out = walk.left_out;
	return err;
}
