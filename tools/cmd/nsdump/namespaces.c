// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump namespaces: a row per PID namespace. */
#include "cmd/common/listing.h"
#include "cmd/common/task_facts.h"
#include "model/census.h"

struct namespace_row {
	const struct model *model;
	const struct pidns *ns; /* NULL in the row of idle CPUs */
	const struct census_entry *counts;
	const struct container *container;
	u64 time;
	bool in_table;
};

#define PARENT(field) CELL_KNOWN(NUMBER, ns->parent ? ns->parent->field : 0)
#define CONTAINER(field) cell_text(row->container ? row->container->field : NULL)

/* clang-format off */
#define COLUMNS(C) \
	C(ns_id, true, "its number, unique in the input", CELL(NUMBER, ns->id)) \
	C(ns, true, "its inode, which the kernel reuses", CELL_KNOWN(NUMBER, ns->inum)) \
	C(level, true, "its depth", CELL(NUMBER, ns->level)) \
	C(parent_id, true, "the ns_id of its parent", PARENT(id)) \
	C(parent_ns, true, "the inode of its parent", PARENT(inum)) \
	C(nprocs, true, "processes whose own namespace it is", CELL(NUMBER, row->counts->processes)) \
	C(ntasks, true, "their threads", CELL(NUMBER, row->counts->tasks)) \
	C(samples, true, "their samples", CELL(NUMBER, row->counts->samples)) \
	C(total_samples, true, "with those of the namespaces below", \
	  CELL(NUMBER, row->counts->samples_below)) \
	C(period, true, "the sum of the periods of its samples", CELL(NUMBER, row->counts->period)) \
	C(pid, true, "pid of its init at level 0", \
	  CELL_KNOWN(SIGNED, ns->init ? task_pid(ns->init) : 0)) \
	C(name, false, "name of its init", \
	  cell_text(ns->init ? task_state_at(ns->init, row->time)->name : NULL)) \
	C(boot_id, false, "the boot that its times are of", cell_boot_id(row->model, ns->start_time)) \
	C(start_time, true, "when its init started", \
	  cell_monotonic(row->model, ns->start_time, ns->start_time ?: TIME_MAX)) \
	C(ended, false, "whether its last task has ended", CELL(BOOL, ns->ended < row->time)) \
	C(end_time, true, "when it ended", \
	  cell_end(row->model, ns->start_time, ns->ended, row->in_table)) \
	C(end_guessed, false, "its end was missed: it ended by end_time", \
	  CELL(BOOL, is_end_guessed(row))) \
	C(end_after, true, "it ended in a gap of the recording that began then", \
	  cell_end_after(row->model, ns->start_time, ns->ended)) \
	C(container, false, "container's name, else its id", \
	  cell_text(row->container ? container_label(row->container) : NULL)) \
	C(container_id, false, "container's id", CONTAINER(id)) \
	C(runtime, false, "container's runtime", CONTAINER(runtime)) \
	C(image, false, "container's image", CONTAINER(image))
/* clang-format on */

static const struct column all[] = { COLUMNS(COLUMN_ENTRY) };

enum {
	COLUMNS(COLUMN_NUMBER)
};

static bool is_end_guessed(const struct namespace_row *row)
{
	const struct pidns *ns = row->ns;

	return ns->ended != TIME_MAX && (model_gap_at(row->model, ns->ended) ||
					 (ns->init && task_ending(ns->init, TIME_ANY).guessed));
}

static bool is_sum(size_t column)
{
	return column == COLUMN_samples || column == COLUMN_total_samples ||
	       column == COLUMN_period;
}

static struct cell get_cell(void *context, size_t column)
{
	const struct namespace_row *row = context;
	const struct pidns *ns = row->ns;

	if (!ns && !is_sum(column))
		return cell_text(column == COLUMN_name || column == COLUMN_container ? "[idle]" :
										       NULL);
	switch (column) {
		COLUMNS(COLUMN_CASE)
	default:
		return CELL(NONE, 0);
	}
}

/* With --ns, the chain above it too: that is where its tasks have their other ids. */
static bool find_shown(const struct loaded *loaded, struct table *shown)
{
	const struct model *model = loaded->model;

	vec_for_each(task, &model->tasks) {
		if (!scope_contains(model, &loaded->scope, task_state_at(*task, loaded->time)))
			continue;
		for (const struct pidns *ns = (*task)->leader->ns; ns; ns = ns->parent)
			if (!table_put(shown, ns->id, 1))
				return false;
	}
	return table_put(shown, model->root->id, 1);
}

/* Only where -o asked for samples: otherwise every row is a namespace. */
static struct error *add_idle_row(const struct loaded *loaded, struct columns *columns)
{
	const struct task *idle = loaded->model->idle;
	struct census_entry counts = {
		.samples = idle->samples,
		.samples_below = idle->samples,
		.period = idle->period,
	};

	if (!idle->samples || columns->chosen.len == columns->count ||
	    !scope_contains(loaded->model, &loaded->scope, idle->state))
		return NULL;
	vec_for_each(column, &columns->chosen)
		if (is_sum(*column))
			return columns_add_row(columns,
					       &(struct namespace_row){ .counts = &counts });
	return NULL;
}

static struct error *add_rows(const struct loaded *loaded, struct columns *columns)
{
	const struct model *model = loaded->model;
	const struct scope *scope = &loaded->scope;
	/* --ns chooses rows, and leaves their numbers whole. */
	struct scope everywhere = { .ns_id = model->root->id,
				    .since = scope->since,
				    .until = scope->until };
	AUTO_FREE struct census_entry *census =
		census_take(model, scope->choice ? scope : &everywhere, loaded->time);
	CLEANUP(table_deinit) struct table shown = { 0 };
	struct error *err = census && find_shown(loaded, &shown) ? NULL : error_oom();

	for (size_t i = 0; !err && i < model->namespaces.len; i++) {
		const struct pidns *ns = model->namespaces.at[i];
		struct namespace_row row = { .model = model,
					     .ns = ns,
					     .counts = &census[ns->id],
					     .container = pidns_container(model, ns),
					     .time = loaded->time,
					     .in_table = columns->table };

		if ((scope_shows_ended(scope, loaded->time) || pidns_shown_at(ns, loaded->time)) &&
		    table_get(&shown, ns->id))
			err = columns_add_row(columns, &row);
	}
	return err ?: add_idle_row(loaded, columns);
}

static enum status run(int argc, char **argv)
{
	struct columns columns = {
		.name = "namespaces",
		.all = all,
		.count = ARRAY_SIZE(all),
		.defaults = "ns_id,ns,level,parent_id,nprocs,pid,ended,container,name",
		.get = get_cell,
	};

	return listing_run(argc, argv, &columns, add_rows);
}

const struct command namespaces_command = {
	.name = "namespaces",
	.summary = "a row for each PID namespace",
	.help = "Usage: nsdump namespaces [OPTION]... [FILE]\n"
		"List the PID namespaces, each with its parent, its init and its container.\n"
		"\n" HELP_LISTING "\n"
		"Example:\n"
		"  nsdump namespaces -i nsdump.data -o +samples\n",
	.run = run,
};
