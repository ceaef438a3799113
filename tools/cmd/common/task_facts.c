// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/common/task_facts.h"

#include <string.h>

#include "base/text.h"

/* A worker that takes the name of each job has thousands. */
#define MOST_FORMER_NAMES 4

const struct task *ancestry_next(struct ancestry *walk)
{
	const struct task *child = walk->task->leader;
	const struct task *parent = model_parent(walk->model, child, walk->time);

	/* Brent's method: the mark moves up after 1, 2, 4 steps and so on. */
	if (!(walk->steps & (walk->steps + 1)))
		walk->mark = child;
	walk->steps++;
	if (!parent || parent == walk->mark)
		return NULL;
	walk->task = parent;
	return parent;
}

void task_add_ids(struct buf *buf, const struct task *task)
{
	for (u32 level = 0; level <= task->ns->level; level++) {
		if (level)
			buf_add_char(buf, '/');
		buf_add_s64(buf, task->ids[level].vtid);
	}
}

void task_add_command(struct buf *buf, const struct task *task, u64 time, size_t limit)
{
	const struct task_state *state = task_state_at(task->leader, time);
	const char *text = state->cmdline ?: state->filename ?: *state->name ? state->name : "?";
	AUTO_FREE char *start = NULL;

	if (strlen(text) <= limit) {
		text_add_printable(buf, text);
		return;
	}
	while (limit && (text[limit] & 0xc0) == 0x80)
		limit--;
	start = strndup(text, limit);
	buf->failed |= !start;
	text_add_printable(buf, start ?: "");
	buf_add_str(buf, "...");
}

static bool is_inherited(const struct task_state *state, const struct task *creator)
{
	return creator && !state->filename && !task_state_renamed_from(state) &&
	       !strcmp(state->name, task_state_at(creator, state->task->start_time)->name);
}

void task_add_former_names(struct buf *buf, const struct task_state *state,
			   const struct task *creator)
{
	const char *names[MOST_FORMER_NAMES + 1];
	size_t count = 0;

	while (count <= MOST_FORMER_NAMES && (state = task_state_renamed_from(state)) &&
	       !is_inherited(state, creator))
		names[count++] = state->name;
	while (count--) {
		text_add_printable(buf, count == MOST_FORMER_NAMES ? "..." : names[count]);
		buf_add_str(buf, count ? ", " : "");
	}
}

void task_add_former_names_json(struct json *json, const struct task_state *state)
{
	json_open(json, "former_names", '[');
	while ((state = task_state_renamed_from(state)))
		json_text(json, NULL, state->name);
	json_close(json, ']');
}

struct cell cell_monotonic(const struct model *model, u64 born, u64 time)
{
	return time == TIME_MAX ? CELL(NONE, 0) : CELL(TIME, time - model_boot_time(model, born));
}

struct cell cell_boot_id(const struct model *model, u64 born)
{
	return cell_text(model_boot_id(model, born));
}

struct cell cell_end(const struct model *model, u64 born, u64 ended, bool in_table)
{
	return in_table && model_gap_at(model, ended) ? cell_text("?") :
							cell_monotonic(model, born, ended);
}

struct cell cell_end_after(const struct model *model, u64 born, u64 ended)
{
	const struct gap *gap = model_gap_at(model, ended);

	return cell_monotonic(model, born, gap ? max(gap->last_seen, born) : TIME_MAX);
}

/* What an ancestor has too. */
static void add_identity(struct json *json, const struct task *task, u64 time)
{
	json_s64(json, "pid", task_pid(task));
	json_open(json, "ids", '[');
	for (u32 level = 0; level <= task->ns->level; level++)
		json_s64(json, NULL, task->ids[level].vtid);
	json_close(json, ']');
	json_text(json, "name", task_state_at(task, time)->name);
}

static void add_container(struct json *json, const struct container *container)
{
	json_cell(json, "container", cell_text(container ? container_label(container) : NULL));
	json_cell(json, "container_id", cell_text(container ? container->id : NULL));
	json_cell(json, "runtime", cell_text(container ? container->runtime : NULL));
	json_cell(json, "image", cell_text(container ? container->image : NULL));
}

void task_add_times_json(struct json *json, const struct model *model, const struct task *task,
			 u64 ended, bool guessed)
{
	u64 born = task->start_time;

	json_cell(json, "boot_id", cell_boot_id(model, born));
	json_cell(json, "start_time",
		  cell_monotonic(model, born, task->flags & NSD_TASK_NO_START ? TIME_MAX : born));
	json_cell(json, "end_time", cell_monotonic(model, born, ended));
	json_bool(json, "end_guessed", guessed);
	json_cell(json, "end_after", cell_end_after(model, born, guessed ? ended : TIME_MAX));
}

void task_add_json(struct json *json, const struct model *model, const struct task *task, u64 time,
		   const struct ending *ending)
{
	const struct task_state *program = task_state_at(task->leader, time);
	struct ancestry walk = { .model = model, .task = task, .time = time };
	const struct task_state *state = task_state_at(task, time);

	json_s64(json, "tid", task_tid(task));
	add_identity(json, task, time);
	json_cell(json, "cmdline", cell_text(program->cmdline));
	json_cell(json, "filename", cell_text(program->filename));
	json_cell(json, "uid",
		  state->uid == NSD_UID_UNKNOWN ? CELL(NONE, 0) : CELL(NUMBER, state->uid));
	json_cell(json, "ns", CELL_KNOWN(NUMBER, task->ns->inum));
	json_u64(json, "ns_id", task->ns->id);
	add_container(json, model_container(model, state));
	task_add_times_json(json, model, task, ending->time, ending->guessed);
	ending_add_json(json, ending);
	json_open(json, "ancestors", '[');
	while (ancestry_next(&walk)) {
		json_open(json, NULL, '{');
		add_identity(json, walk.task, time);
		json_close(json, '}');
	}
	json_close(json, ']');
}
