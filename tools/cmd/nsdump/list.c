// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump list: a row per task per level. */
#include "cmd/common/listing.h"
#include "cmd/common/task_facts.h"

struct task_row {
	const struct model *model;
	const struct task *task;
	const struct task_state *state;
	const struct container *container;
	const struct pidns *ns; /* at this row's level */
	u64 time;
	bool in_table;
	char letter[2];
	struct ending ending;
	struct buf text; /* of the last cell that had to be worded */
};

#define KNOWN_START(task, value) \
	((task)->flags & (NSD_TASK_NO_START | TASK_INFERRED) ? CELL(NONE, 0) : (value))
#define ID(value) CELL(SIGNED, value)
#define INODE(value) CELL_KNOWN(NUMBER, value)
#define IF(known, kind, value) ((known) ? CELL(kind, value) : CELL(NONE, 0))
#define CONTAINER(field) cell_text(row->container ? row->container->field : NULL)

/* clang-format off */
#define COLUMNS(C) \
	C(tid, true, "thread id at level 0", ID(task_tid(task))) \
	C(vtid, true, "thread id at this level", ID(task->ids[level].vtid)) \
	C(pid, true, "process id at level 0", ID(task_pid(task))) \
	C(vpid, true, "process id at this level", ID(task->ids[level].vpid)) \
	C(ppid, true, "parent's process id at level 0", ID(task_vppid(task, 0, row->time))) \
	C(vppid, true, "the same at this level; 0 if it has none", \
	  ID(task_vppid(task, level, row->time))) \
	C(level, true, "depth of the namespace", CELL(NUMBER, level)) \
	C(ns, true, "inode of the PID namespace at this level", INODE(row->ns->inum)) \
	C(ns_id, true, "its number, unique in the input", CELL(NUMBER, row->ns->id)) \
	C(name, false, "task name", (struct cell){ .type = CELL_TEXT, .text = state->name }) \
	C(former_names, false, "the names that it had before, oldest first", word_names(row)) \
	C(state, false, "as ps shows it, when it was last seen", cell_text(row->letter)) \
	C(type, false, "user or kernel", \
	  cell_text(task->type == NSD_TYPE_KERNEL ? "kernel" : "user")) \
	C(uid, true, "real user id", \
	  state->uid == NSD_UID_UNKNOWN ? CELL(NONE, 0) : CELL(NUMBER, state->uid)) \
	C(boot_id, false, "the boot that its times are of", \
	  cell_boot_id(row->model, task->start_time)) \
	C(start_time, true, "on the monotonic clock", \
	  KNOWN_START(task, cell_monotonic(row->model, task->start_time, task->start_time))) \
	C(start_boottime, true, "on the boot clock", \
	  KNOWN_START(task, CELL(TIME, task->start_boottime))) \
	C(ended, false, "whether the thread has ended", CELL(BOOL, task->ended < row->time)) \
	C(end_time, true, "when it ended", \
	  cell_end(row->model, task->start_time, task->ended, row->in_table)) \
	C(end_guessed, false, "its exit was missed: it ended by end_time", \
	  CELL(BOOL, !!(task->flags & TASK_END_GUESSED))) \
	C(end_after, true, "it ended in a gap of the recording that began then", \
	  cell_end_after(row->model, task->start_time, task->ended)) \
	C(ending, false, "how it ended, in words; a main thread stands for its process", \
	  word_ending(row)) \
	C(exit_status, true, "if it exited", IF(end->kind == ENDING_EXITED, NUMBER, end->status)) \
	C(signal, true, "the number of the one that killed it", \
	  IF(end->kind == ENDING_KILLED, NUMBER, end->signal)) \
	C(core_dumped, false, "whether it dumped core", \
	  IF(end->kind != ENDING_UNKNOWN, BOOL, end->core_dumped)) \
	C(oom_killed, false, "whether the OOM killer chose it", \
	  IF(end->oom != ENDING_OOM_UNKNOWN, BOOL, end->oom == ENDING_OOM_YES)) \
	C(cpu_time, true, "of an ended process, all threads", CELL_KNOWN(TIME, end->cpu_time)) \
	C(peak_memory, true, "of an ended process, in bytes", CELL_KNOWN(NUMBER, end->peak_memory)) \
	C(samples, true, "the thread's samples", CELL(NUMBER, task->samples)) \
	C(period, true, "the sum of their periods", CELL(NUMBER, task->period)) \
	C(container, false, "container's name, else its id", \
	  cell_text(row->container ? container_label(row->container) : NULL)) \
	C(container_id, false, "container's id", CONTAINER(id)) \
	C(runtime, false, "container's runtime", CONTAINER(runtime)) \
	C(image, false, "container's image", CONTAINER(image)) \
	C(cgroup_id, true, "id of its cgroup", INODE(state->cgroup_id)) \
	C(pid_ns, true, "inode of its own PID namespace", INODE(state->pid_ns)) \
	C(mnt_ns, true, "inode of its mount namespace", INODE(state->mnt_ns)) \
	C(net_ns, true, "inode of its network namespace", INODE(state->net_ns)) \
	C(uts_ns, true, "inode of its UTS namespace", INODE(state->uts_ns)) \
	C(ipc_ns, true, "inode of its IPC namespace", INODE(state->ipc_ns)) \
	C(user_ns, true, "inode of its user namespace", INODE(state->user_ns)) \
	C(cgroup_ns, true, "inode of its cgroup namespace", INODE(state->cgroup_ns)) \
	C(time_ns, true, "inode of its time namespace", INODE(state->time_ns)) \
	C(filename, false, "what it last executed, if that was seen", cell_text(state->filename)) \
	C(cmdline, false, "command line, if it was recorded", \
	  cell_text(task_state_at(task->leader, row->time)->cmdline))
/* clang-format on */

static const struct column all[] = { COLUMNS(COLUMN_ENTRY) };

enum {
	COLUMNS(COLUMN_NUMBER)
};

static struct cell word_ending(struct task_row *row)
{
	row->text.len = 0;
	ending_add_text(&row->text, &row->ending);
	return cell_text(buf_str(&row->text));
}

static struct cell word_names(struct task_row *row)
{
	const struct task *task = row->task, *creator = task->leader;

	if (task == task->leader)
		creator = model_parent(row->model, task, task->start_time);
	row->text.len = 0;
	task_add_former_names(&row->text, row->state, creator);
	return cell_text(buf_str(&row->text));
}

static bool add_json(struct json *json, void *context, size_t column)
{
	const struct task_row *row = context;

	if (column == COLUMN_former_names)
		task_add_former_names_json(json, row->state);
	return column == COLUMN_former_names;
}

static struct cell get_cell(void *context, size_t column)
{
	struct task_row *row = context;
	const struct ending *end = &row->ending;
	const struct task_state *state = row->state;
	const struct task *task = row->task;
	u32 level = row->ns->level;

	switch (column) {
		COLUMNS(COLUMN_CASE)
	default:
		return CELL(NONE, 0);
	}
}

static int by_process(const void *left, const void *right)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;

	if (task_pid(a) != task_pid(b))
		return compare(task_pid(a), task_pid(b));
	if (a->leader != b->leader)
		return compare(a->leader->start_time, b->leader->start_time);
	if (a == a->leader || b == b->leader)
		return compare(a != a->leader, b != b->leader);
	return compare(task_tid(a), task_tid(b)) ?: compare(a->start_time, b->start_time);
}

static bool tells_levels_apart(const struct columns *columns)
{
	static const size_t by_level[] = { COLUMN_vtid,	 COLUMN_vpid, COLUMN_vppid,
					   COLUMN_level, COLUMN_ns,   COLUMN_ns_id };

	for (size_t i = 0; i < ARRAY_SIZE(by_level); i++)
		if (columns_has(columns, by_level[i]))
			return true;
	return false;
}

static struct error *add_task(struct columns *columns, struct task_row *row)
{
	u32 last = tells_levels_apart(columns) ? row->task->ns->level : 0;
	struct error *err = NULL;

	row->container = model_container(row->model, row->state);
	row->ending = task_ending(row->task, row->time);
	row->letter[0] = (char)(row->task->ended < row->time ? 'X' : row->state->state);
	for (u32 level = 0; !err && level <= last; level++) {
		row->ns = pidns_ancestor(row->task->ns, level);
		err = columns_add_row(columns, row);
	}
	return err;
}

/* Only where some row has something to put in them. */
static struct error *add_defaults(struct columns *columns, struct task_row *row,
				  const struct task **tasks, size_t count)
{
	bool ending = false, names = false;

	for (size_t i = 0; columns->shows_defaults && i < count; i++) {
		row->task = tasks[i];
		row->state = task_state_at(row->task, row->time);
		ending |= task_ending(row->task, row->time).kind > ENDING_UNKNOWN;
		names |= word_names(row).type != CELL_NONE;
	}
	return error_first(ending ? columns_add_default(columns, COLUMN_ending) : NULL,
			   names ? columns_add_default(columns, COLUMN_former_names) : NULL);
}

static struct error *add_rows(const struct loaded *loaded, struct columns *columns)
{
	struct task_row row = { .model = loaded->model,
				.time = loaded->time,
				.in_table = columns->table };
	VEC(const struct task *) tasks = { 0 };
	struct error *err = NULL;

	if (!vec_reserve(&tasks, loaded->model->tasks.len))
		return error_oom();
	vec_for_each(task, &loaded->model->tasks)
		if (scope_shows(row.model, &loaded->scope, *task, row.time))
			tasks.at[tasks.len++] = *task;
	vec_sort(&tasks, by_process);
	err = add_defaults(columns, &row, tasks.at, tasks.len);
	for (size_t i = 0; !err && i < tasks.len; i++) {
		row.task = tasks.at[i];
		row.state = task_state_at(row.task, row.time);
		err = add_task(columns, &row);
	}
	vec_deinit(&tasks);
	err = err ?: row.text.failed ? error_oom() : NULL;
	buf_deinit(&row.text);
	return err;
}

static enum status run(int argc, char **argv)
{
	struct columns columns = {
		.name = "tasks",
		.all = all,
		.count = ARRAY_SIZE(all),
		.defaults = "tid,vtid,pid,vpid,ppid,vppid,level,ns,state,container,name",
		.get = get_cell,
		.add_json = add_json,
	};

	return listing_run(argc, argv, &columns, add_rows);
}

const struct command list_command = {
	.name = "list",
	.summary = "a row for each task at each PID namespace level",
	.help = "Usage: nsdump list [OPTION]... [FILE]\n"
		"List every task once per PID namespace level, or just once if no column differs\n"
		"by level. An ended task has the state X.\n"
		"\n" HELP_LISTING "\n"
		"Example:\n"
		"  nsdump list --ns task:4321 -o tid,vtid,level,name\n",
	.run = run,
};
