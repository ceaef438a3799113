// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump tree --json */
#include "cmd/common/cell.h"
#include "cmd/common/task_facts.h"
#include "cmd/nsdump/tree.h"

static void add_ids(struct json *json, const char *name, const struct task *task, u32 from, u32 to)
{
	json_open(json, name, '[');
	for (u32 level = from; level < to && level <= task->ns->level; level++)
		json_s64(json, NULL, task->ids[level].vtid);
	json_close(json, ']');
}

/* Opens the object of a process or a thread, with what both have. */
static void open_task(struct tree *tree, struct json *json, const char *id_name,
		      const struct task *task, u64 ended, bool guessed)
{
	u32 level = tree->loaded->scope.level;
	u64 time = tree->loaded->time;

	json_open(json, NULL, '{');
	json_cell(json, id_name,
		  CELL_KNOWN(SIGNED, level <= task->ns->level ? task->ids[level].vtid : 0));
	json_text(json, "name", task_state_at(task, time)->name);
	add_ids(json, "ids", task, level, NSD_MAX_LEVELS);
	if (level)
		add_ids(json, "outer_ids", task, 0, level);
	task_add_times_json(json, tree->loaded->model, task, ended, guessed);
	json_bool(json, "ended", ended < time);
	task_add_former_names_json(json, task_state_at(task, time));
}

static struct error *add_threads(struct tree *tree, struct json *json, const struct task *leader)
{
	struct error *err = NULL;

	if (!forest_list_threads(&tree->forest, leader, &tree->thread_list))
		return error_oom();
	json_open(json, "threads", '[');
	for (size_t i = 0; !err && i <= tree->thread_list.len; i++) {
		const struct task *task = i ? tree->thread_list.at[i - 1] : leader;

		open_task(tree, i ? json_line(json) : json, "tid", task, task->ended,
			  task->flags & TASK_END_GUESSED);
		json_u64(json, "samples", task->samples);
		json_u64(json, "period", task->period);
		json_close(json, '}');
		err = output_drain(&tree->out);
	}
	json_close(json, ']');
	return err;
}

static void add_container(struct json *json, const struct container *container)
{
	json_cell(json, "container", cell_text(container ? container_label(container) : NULL));
	json_cell(json, "container_id", cell_text(container ? container->id : NULL));
	json_cell(json, "runtime", cell_text(container ? container->runtime : NULL));
	json_cell(json, "image", cell_text(container ? container->image : NULL));
}

/* Leaves the array of children open. */
static struct error *open_process(struct tree *tree, struct json *json,
				  const struct forest_node *node)
{
	const struct task_state *state = task_state_at(node->leader, tree->loaded->time);
	struct ending ending = task_ending(node->leader, tree->loaded->time);
	const struct task *leader = node->leader;
	struct error *err;

	open_task(tree, json_line(json), "pid", leader, leader->process->ended,
		  task_ending(leader, TIME_ANY).guessed);
	json_cell(json, "ns", CELL_KNOWN(NUMBER, leader->ns->inum));
	json_u64(json, "ns_id", leader->ns->id);
	add_container(json, model_container(tree->loaded->model, state));
	json_cell(json, "cmdline", cell_text(state->cmdline));
	ending_add_json(json, &ending);
	json_u64(json, "samples", node->samples);
	json_u64(json, "period", node->period);
	err = tree->threads ? add_threads(tree, json, leader) : NULL;
	json_open(json, "children", '[');
	return err ?: output_drain(&tree->out);
}

static void add_namespaces(struct tree *tree, struct json *json)
{
	const struct model *model = tree->loaded->model;

	json_open(json_line(json), "namespaces", '[');
	vec_for_each(it, &model->namespaces) {
		const struct pidns *ns = *it;
		const struct census_entry *counts = &tree->census[ns->id];

		if (!counts->processes && !counts->samples_below)
			continue;
		json_open(json_line(json), NULL, '{');
		json_u64(json, "ns_id", ns->id);
		json_cell(json, "ns", CELL_KNOWN(NUMBER, ns->inum));
		json_u64(json, "level", ns->level);
		json_cell(json, "parent_id", CELL_KNOWN(NUMBER, ns->parent ? ns->parent->id : 0));
		add_container(json, pidns_container(model, ns));
		json_u64(json, "samples", counts->samples);
		json_u64(json, "total_samples", counts->samples_below);
		json_u64(json, "period", counts->period);
		json_u64(json, "total_period", counts->period_below);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void close_process(struct json *json)
{
	json_close(json, ']');
	json_close(json, '}');
}

struct error *tree_print_json(struct tree *tree)
{
	struct json *json = &(struct json){ .buf = &tree->out.buf };
	size_t depth = 0, open = 0;
	u32 node = 0;

	json_open(json, NULL, '{');
	json_open(json, "processes", '[');
	while ((node = forest_step(&tree->forest, node, &depth))) {
		struct error *err;

		for (; open >= depth; open--)
			close_process(json);
		err = open_process(tree, json, &tree->forest.nodes.at[node]);
		if (err)
			return err;
		open++;
	}
	for (; open; open--)
		close_process(json);
	json_close(json, ']');
	add_namespaces(tree, json);
	gaps_add_json(json, tree->loaded->model, tree->loaded->window);
	json_u64(json, "total_samples", tree->loaded->model->info.samples);
	json_u64(json, "idle_samples", tree->idle_samples);
	json_u64(json, "unmatched_samples", tree->unmatched_samples);
	json_u64(json, "other_samples", tree->other_samples);
	json_u64(json, "total_period", tree->loaded->model->info.period);
	json_u64(json, "idle_period", tree->loaded->model->idle->period);
	json_finish(json);
	return NULL;
}
