// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump tree --json */
#include "base/text.h"
#include "cmd/common/cell.h"
#include "cmd/nsdump/tree.h"

static void add_field(struct buf *buf, const char *name, struct cell cell)
{
	buf_add_str(buf, ", \"");
	buf_add_str(buf, name);
	buf_add_str(buf, "\": ");
	cell_add_json(buf, cell);
}

static void add_ids(struct buf *buf, const char *name, const struct task *task, u32 from, u32 to)
{
	buf_printf(buf, ", \"%s\": [", name);
	for (u32 level = from; level < to && level <= task->ns->level; level++) {
		buf_add_str(buf, level > from ? ", " : "");
		buf_add_s64(buf, task->ids[level].vtid);
	}
	buf_add_char(buf, ']');
}

/* Opens the object of a process or a thread, with what both have. */
static void open_task(struct tree *tree, const char *id_name, const struct task *task, u64 ended)
{
	u32 level = tree->loaded->scope.level;
	struct buf *buf = &tree->out.buf;
	u64 time = tree->loaded->time;

	buf_printf(buf, "{\"%s\": ", id_name);
	cell_add_json(buf,
		      CELL_KNOWN(SIGNED, level <= task->ns->level ? task->ids[level].vtid : 0));
	buf_add_str(buf, ", \"name\": ");
	text_add_json(buf, task_state_at(task, time)->name);
	add_ids(buf, "ids", task, level, NSD_MAX_LEVELS);
	if (level)
		add_ids(buf, "outer_ids", task, 0, level);
	add_field(buf, "start_time",
		  task->flags & NSD_TASK_NO_START ? CELL(NONE, 0) : CELL(TIME, task->start_time));
	add_field(buf, "ended", CELL(BOOL, ended < time));
	add_field(buf, "end_time", ended == TIME_MAX ? CELL(NONE, 0) : CELL(TIME, ended));
}

static struct error *add_threads(struct tree *tree, const struct task *leader)
{
	struct buf *buf = &tree->out.buf;
	struct error *err = NULL;

	if (!forest_threads(leader, tree->loaded->time, &tree->thread_list))
		return error_oom();
	for (size_t i = 0; !err && i <= tree->thread_list.len; i++) {
		const struct task *task = i ? tree->thread_list.at[i - 1] : leader;

		buf_add_str(buf, i ? ",\n" : ", \"threads\": [");
		open_task(tree, "tid", task, task->ended);
		add_field(buf, "samples", CELL(NUMBER, task->samples));
		add_field(buf, "period", CELL(NUMBER, task->period));
		buf_add_char(buf, '}');
		err = output_drain(&tree->out);
	}
	buf_add_char(buf, ']');
	return err;
}

static void add_container(struct buf *buf, const struct container *container)
{
	add_field(buf, "container", cell_text(container ? container_label(container) : NULL));
	add_field(buf, "container_id", cell_text(container ? container->id : NULL));
	add_field(buf, "runtime", cell_text(container ? container->runtime : NULL));
}

/* Leaves the array of children open. */
static struct error *open_process(struct tree *tree, const struct forest_node *node)
{
	const struct task_state *state = task_state_at(node->leader, tree->loaded->time);
	const struct task *leader = node->leader;
	struct buf *buf = &tree->out.buf;
	struct error *err;

	buf_add_char(buf, '\n');
	open_task(tree, "pid", leader, leader->process->ended);
	add_field(buf, "ns", CELL_KNOWN(NUMBER, leader->ns->inum));
	add_field(buf, "ns_id", CELL(NUMBER, leader->ns->id));
	add_container(buf, model_container(tree->loaded->model, state));
	add_field(buf, "cmdline", cell_text(state->cmdline));
	add_field(buf, "samples", CELL(NUMBER, node->samples));
	add_field(buf, "period", CELL(NUMBER, node->period));
	err = tree->threads ? add_threads(tree, leader) : NULL;
	buf_add_str(buf, ", \"children\": [");
	return err ?: output_drain(&tree->out);
}

static void add_namespaces(struct tree *tree)
{
	const struct model *model = tree->loaded->model;
	struct buf *buf = &tree->out.buf;
	const char *separator = "";

	buf_add_str(buf, ",\n\"namespaces\": [");
	vec_for_each(it, &model->namespaces) {
		const struct pidns *ns = *it;
		const struct census_entry *counts = &tree->census[ns->id];

		if (!counts->processes && !counts->samples_below)
			continue;
		buf_printf(buf, "%s\n{\"ns_id\": %u", separator, ns->id);
		add_field(buf, "ns", CELL_KNOWN(NUMBER, ns->inum));
		add_field(buf, "level", CELL(NUMBER, ns->level));
		add_field(buf, "parent_id", CELL_KNOWN(NUMBER, ns->parent ? ns->parent->id : 0));
		add_container(buf, pidns_container(model, ns));
		add_field(buf, "samples", CELL(NUMBER, counts->samples));
		add_field(buf, "total_samples", CELL(NUMBER, counts->samples_below));
		add_field(buf, "period", CELL(NUMBER, counts->period));
		add_field(buf, "total_period", CELL(NUMBER, counts->period_below));
		buf_add_char(buf, '}');
		separator = ",";
	}
	buf_add_char(buf, ']');
}

struct error *tree_print_json(struct tree *tree)
{
	struct buf *buf = &tree->out.buf;
	size_t depth = 0, open = 0;
	u32 node = 0;

	buf_add_str(buf, "{\"processes\": [");
	while ((node = forest_step(&tree->forest, node, &depth))) {
		struct error *err;

		for (; open >= depth; open--)
			buf_add_str(buf, open == depth ? "]}," : "]}");
		err = open_process(tree, &tree->forest.nodes.at[node]);
		if (err)
			return err;
		open++;
	}
	for (; open; open--)
		buf_add_str(buf, "]}");
	buf_add_char(buf, ']');
	add_namespaces(tree);
	add_field(buf, "total_samples", CELL(NUMBER, tree->loaded->model->info.samples));
	add_field(buf, "idle_samples", CELL(NUMBER, tree->idle_samples));
	add_field(buf, "unmatched_samples", CELL(NUMBER, tree->unmatched_samples));
	add_field(buf, "other_samples", CELL(NUMBER, tree->other_samples));
	add_field(buf, "total_period", CELL(NUMBER, tree->loaded->model->info.period));
	add_field(buf, "idle_period", CELL(NUMBER, tree->loaded->model->idle->period));
	buf_add_str(buf, "}\n");
	return NULL;
}
