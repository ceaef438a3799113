// SPDX-License-Identifier: LGPL-2.1-or-later
#include "model/forest.h"

static int by_tid(const struct task *a, const struct task *b)
{
	return compare(task_tid(a), task_tid(b)) ?: compare(a->start_time, b->start_time);
}

static int by_namespace(const void *left, const void *right)
{
	const struct task *a = ((const struct forest_node *)left)->leader;
	const struct task *b = ((const struct forest_node *)right)->leader;

	return compare(a->ns->id, b->ns->id) ?: by_tid(a, b);
}

static bool is_shown(const struct model *model, const struct scope *scope, u64 time,
		     const struct task *leader)
{
	return (scope_shows_ended(scope, time) || task_shown_at(leader, time)) &&
	       scope_contains_process(model, scope, leader, time);
}

static void add_samples(const struct forest *forest, struct forest_node *node,
			const struct task *leader)
{
	for (const struct task *task = leader; task; task = task->next_thread) {
		if (!scope_chooses(forest->model, forest->scope, task))
			continue;
		node->samples += task->samples;
		node->period += task->period;
	}
}

static bool collect(struct forest *forest, const struct model *model, const struct scope *scope,
		    u64 time, bool with_kernel)
{
	if (!vec_push(&forest->nodes, (struct forest_node){ 0 }))
		return false;
	vec_for_each(it, &model->tasks) {
		struct forest_node node = { .leader = *it };
		const struct task *task = *it, *recorder;

		if (task != task->leader || (task->type == NSD_TYPE_KERNEL && !with_kernel) ||
		    !is_shown(model, scope, time, task))
			continue;
		recorder = model_recorder_of(model, task);
		if (recorder && is_shown(model, scope, time, recorder))
			continue;
		add_samples(forest, &node, task);
		if (task_pid(task) == model->info.recorder_pid)
			vec_for_each(own, &model->tasks)
				if (*own == (*own)->leader &&
				    model_recorder_of(model, *own) == task)
					add_samples(forest, &node, *own);
		forest->period += node.period;
		forest->samples += node.samples;
		if (!vec_push(&forest->nodes, node))
			return false;
	}
	qsort(forest->nodes.at + 1, forest->nodes.len - 1, sizeof(struct forest_node),
	      by_namespace);
	return true;
}

static bool find_parents(struct forest *forest, const struct model *model, u64 time)
{
	CLEANUP(table_deinit) struct table index = { 0 };
	struct forest_node *nodes = forest->nodes.at;

	for (u32 i = 1; i < forest->nodes.len; i++)
		if (!table_put(&index, (uintptr_t)nodes[i].leader, i))
			return false;
	for (u32 i = 1; i < forest->nodes.len; i++)
		nodes[i].parent = (u32)table_get(
			&index, (uintptr_t)model_parent(model, nodes[i].leader, time));
	return true;
}

/* No kernel makes a cycle, but a file can. `next` marks who climbed through a node first. */
static void break_cycles(struct forest *forest)
{
	struct forest_node *nodes = forest->nodes.at;

	for (u32 climber = 1; climber < forest->nodes.len; climber++) {
		u32 at = climber;

		for (; at && !nodes[at].next; at = nodes[at].parent)
			nodes[at].next = climber;
		if (at && nodes[at].next == climber)
			nodes[at].parent = 0;
	}
}

struct error *forest_build(struct forest *forest, const struct model *model,
			   const struct scope *scope, u64 time, bool with_kernel)
{
	forest->model = model;
	forest->scope = scope;
	forest->time = time;
	if (!collect(forest, model, scope, time, with_kernel) || !find_parents(forest, model, time))
		return error_oom();
	break_cycles(forest);
	for (u32 i = (u32)forest->nodes.len - 1; i; i--) {
		struct forest_node *parent = &forest->nodes.at[forest->nodes.at[i].parent];

		forest->nodes.at[i].next = parent->first_child;
		parent->first_child = i;
	}
	return NULL;
}

void forest_deinit(struct forest *forest)
{
	vec_deinit(&forest->nodes);
}

u32 forest_step(const struct forest *forest, u32 node, size_t *depth)
{
	const struct forest_node *nodes = forest->nodes.at;

	if (nodes[node].first_child) {
		++*depth;
		return nodes[node].first_child;
	}
	for (; node && !nodes[node].next; node = nodes[node].parent)
		--*depth;
	return nodes[node].next;
}

static int thread_order(const void *left, const void *right)
{
	return by_tid(*(const struct task *const *)left, *(const struct task *const *)right);
}

bool forest_list_threads(const struct forest *forest, const struct task *leader,
			 struct thread_list *threads)
{
	threads->len = 0;
	for (const struct task *task = leader->next_thread; task; task = task->next_thread)
		if (scope_shows(forest->model, forest->scope, task, forest->time) &&
		    !vec_push(threads, task))
			return false;
	vec_sort(threads, thread_order);
	return true;
}
